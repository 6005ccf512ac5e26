#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/common/portable.h"

// These need a normal number, and a normal result. A GPU then leaves out the cases that take most of the
// instructions, and gives floats to within two units in the last place.

namespace warpline::math {

template <typename Real>
WARPLINE_PORTABLE Real reciprocal(Real x) {
#ifdef __CUDA_ARCH__
  Real estimate;
  if constexpr (std::is_same_v<Real, float>) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    return estimate;
  } else {
    // The estimate has 20 bits, which the first step triples. The second rounds correctly.
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    const double error = fma(-x, estimate, 1.0);
    estimate = fma(estimate, fma(error, error, error), estimate);
    return fma(estimate, fma(-x, estimate, 1.0), estimate);
  }
#else
  return 1 / x;
#endif
}

template <typename Real>
WARPLINE_PORTABLE Real inverse_root(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  } else {
    return rsqrt(x);
  }
#else
  return 1 / std::sqrt(x);
#endif
}

}  // namespace warpline::math
