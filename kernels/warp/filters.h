#pragma once

#include <cmath>

#include "kernels/common/sample.h"
#include "kernels/polar/polar.h"
#include "kernels/warp/sampling.h"

// A warp's filter is known by its radius: 1 is the tent, 2 is Keys' cubic with a = -0.5, and 3 is Lanczos.

namespace warpline::math {

/// The offset must be from -3 to 3.
template <typename Real>
WARPLINE_PORTABLE Real lanczos_at(Real offset) {
  // The zeros are taken out as factors, so that they are exact, and the rest is a Chebyshev fit.
  const Real s = offset * offset;
  const Real outer = 1 - s * static_cast<Real>(1.0 / 9);
  return (1 - s) * (1 - s / 4) * outer * outer *
         polynomial(s, 1, -0.3554822957, 0.05893687147, -0.006100523667, 0.0004450236763, -2.445891673e-5,
                    1.051799312e-6, -3.547582079e-8, 8.684493332e-10, -1.152073918e-11);
}

template <int kRadius, typename Real>
WARPLINE_PORTABLE Real weight_at(Real offset) {
  const Real x = std::fabs(offset);
  if constexpr (kRadius == 1 && std::is_same_v<Real, float>) {
    return clamped(1 - x, 1);
  } else if constexpr (kRadius == 1) {
    return greater(1 - x, Real{0});
  } else if constexpr (kRadius == 2) {
    return x >= 2 ? 0 : x < 1 ? polynomial(x, 1, 0, -2.5, 1.5) : polynomial(x, 2, -4, 2.5, -0.5);
  } else {
    return x >= 3 ? 0 : lanczos_at(x);
  }
}

/// Holds the weights of a filter at its own width, for the taps from 1 - kRadius to kRadius and a position
/// `t` from 0 to 1. They add up to 1.
template <int kRadius>
struct PlainWeights {
  static constexpr int kTaps = 2 * kRadius;

  float of_taps[kTaps];

  WARPLINE_PORTABLE explicit PlainWeights(float t) {
    if constexpr (kRadius == 1) {
      of_taps[0] = 1 - t;
      of_taps[1] = t;
    } else if constexpr (kRadius == 2) {
      of_taps[0] = t * polynomial(t, -0.5, 1, -0.5);
      of_taps[1] = 1 + t * t * polynomial(t, -2.5, 1.5);
      of_taps[2] = t * polynomial(t, 0.5, 2, -1.5);
      of_taps[3] = t * t * polynomial(t, -0.5, 0.5);
    } else {
      float sum = 0;
      for (int i = 0; i < kTaps; ++i) sum += of_taps[i] = lanczos_at(t + static_cast<float>(2 - i));
      const float share = 1 / sum;
      for (float& weight : of_taps) weight *= share;
    }
  }
};

/// A GPU's floats are taken to within two units in the last place, which needs a tenth of the instructions.
template <typename Real>
WARPLINE_PORTABLE Real quick_quotient(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return __fdividef(a, b);
#endif
  return a / b;
}

template <typename Real>
WARPLINE_PORTABLE Real inverse_root(Real x) {
#ifdef __CUDA_ARCH__
  return rsqrt(x);
#else
  return 1 / std::sqrt(x);
#endif
}

/// A filter is stretched by no more than this.
inline constexpr double kMostStretch = 1 << 14;

/// Holds the symmetric matrix from a tap's offset to the filter's arguments, and how far a unit of those
/// reaches.
template <typename Real>
struct Stretch {
  Real xx;
  Real xy;
  Real yy;
  Real reach_across;
  Real reach_down;

  /// Returns the inverse square root of J J^T, once its eigenvalues have been raised to 1. It is computed in
  /// `Work`.
  template <typename Work>
  WARPLINE_PORTABLE static Stretch of(const Footprint& at) {
    constexpr auto kMost = static_cast<Work>(kMostStretch * kMostStretch);
    const auto mean = static_cast<Work>((at.xx + at.yy) / 2);
    const auto half_difference = static_cast<Work>((at.xx - at.yy) / 2);
    const auto mixed = static_cast<Work>(at.xy);
    const Work squared = half_difference * half_difference + mixed * mixed;
    const Work spread = squared > 0 && squared < INFINITY ? squared * inverse_root(squared) : squared;
    const auto factor_for = [](Work eigenvalue) {
      return eigenvalue <= 1 ? 1 : inverse_root(eigenvalue < kMost ? eigenvalue : kMost);
    };
    const Work along = factor_for(mean + spread);
    const Work across = factor_for(mean - spread);
    const bool has_direction = along != across;
    const Work slope = has_direction ? quick_quotient(along - across, 2 * spread) : 0;
    const Work tilt = has_direction ? slope * half_difference : 0;
    const Work skew = has_direction ? slope * mixed : 0;
    const Work first = (along + across) / 2 + tilt;
    const Work second = (along + across) / 2 - tilt;
    const Work area = quick_quotient(Work{1}, along * across);
    return {static_cast<Real>(first), static_cast<Real>(skew), static_cast<Real>(second),
            static_cast<Real>((second + std::fabs(skew)) * area),
            static_cast<Real>((first + std::fabs(skew)) * area)};
  }
};

}  // namespace warpline::math
