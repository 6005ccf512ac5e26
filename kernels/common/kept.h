#pragma once

#include "kernels/common/portable.h"

namespace warpline::math {

/// Returns an integer or a pointer in a way that hides its origin from a GPU's compiler. That then holds it
/// in a register as it is, and neither works it out again for each use nor reuses what it derived from the
/// original.
template <typename T>
WARPLINE_PORTABLE T kept(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
#endif
  return value;
}

#ifdef __CUDACC__
/// Does the same for an address in shared memory, which takes only one register.
template <typename T>
__device__ __forceinline__ T* kept_shared(T* place) {
  return static_cast<T*>(
      __cvta_shared_to_generic(kept(static_cast<unsigned>(__cvta_generic_to_shared(place)))));
}
#endif

/// Tells a GPU's compiler that a pointer, which it may have read from a job, leads to global memory.
template <typename T>
WARPLINE_PORTABLE T* in_global_memory(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

}  // namespace warpline::math
