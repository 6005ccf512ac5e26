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
