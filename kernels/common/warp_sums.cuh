#pragma once

#include <cstring>

// Every lane of the warp must make these calls together.

namespace warpline::kernels {

/// Returns the value of the lane whose number differs in the bits `flipped`.
template <typename T>
__device__ __forceinline__ T exchanged(T value, int flipped) {
  unsigned words[sizeof(T) / 4];
  std::memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = __shfl_xor_sync(~0U, word, flipped);
  std::memcpy(&value, words, sizeof(T));
  return value;
}

// From sm_80 on, one instruction reduces integers of 32 bits.
#if __CUDA_ARCH__ >= 800
__device__ __forceinline__ unsigned warp_greatest(unsigned value) {
  return __reduce_max_sync(~0U, value);
}

__device__ __forceinline__ int warp_total(int value) {
  return __reduce_add_sync(~0U, value);
}
#endif

template <typename T>
__device__ __forceinline__ T warp_greatest(T value) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) value = max(value, exchanged(value, distance));
  return value;
}

template <typename T>
__device__ __forceinline__ T warp_total(T value) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// Returns the sum of the values of this lane and of those before it.
template <typename T>
__device__ __forceinline__ T warp_prefix_sum(T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T before = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x % 32 >= distance) value += before;
  }
  return value;
}

}  // namespace warpline::kernels
