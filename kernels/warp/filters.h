#pragma once

#include <cmath>

#include "kernels/common/quick_math.h"
#include "kernels/common/sample.h"
#include "kernels/polar/polar.h"
#include "kernels/warp/sampling.h"

// A warp's filter is known by its radius: 1 is the tent, 2 is Keys' cubic with a = -0.5, and 3 is Lanczos.

namespace warpline::math {

// Filters have no branches, since a warp's lanes would take both sides, and are exactly 0 at whole offsets
// other than 0 and beyond their radius.

template <typename Real>
WARPLINE_PORTABLE Real tent_at(Real offset) {
  if constexpr (std::is_same_v<Real, float>) {
    return clamped(1 - std::fabs(offset), 1);
  } else {
    return greater(1 - std::fabs(offset), Real{0});
  }
}

template <int kRadius, typename Real>
WARPLINE_PORTABLE Real weight_at(Real offset) {
  if constexpr (kRadius == 1) {
    return tent_at(offset);
  } else if constexpr (kRadius == 2) {
    // The outer cubic is continued inwards, where a second one makes up the difference.
    const Real wide = tent_at(offset / 2);
    const Real narrow = tent_at(offset);
    return wide * wide * polynomial(wide, -2, 4) + narrow * narrow * polynomial(narrow, 1, -2);
  } else {
    // The zeros are taken out as factors, and the rest is a Chebyshev fit.
    const Real s = offset * offset;
    const Real outer = greater(9 - s, Real{0}) * static_cast<Real>(1.0 / 9);
    return (1 - s) * (1 - s / 4) * outer * outer *
           polynomial(s, 1, -0.3554822957, 0.05893687147, -0.006100523667, 0.0004450236763, -2.445891673e-5,
                      1.051799312e-6, -3.547582079e-8, 8.684493332e-10, -1.152073918e-11);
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
      // These are Chebyshev fits of how the weights differ from the tent's, to 2e-8. Mirrored taps share the
      // even and the odd part.
      const float u = t - 0.5F;
      const float s = u * u;
      const float arch = t * (1 - t);
      const auto set = [&](int tap, float even, float odd) {
        of_taps[tap] = arch * (even + u * odd);
        of_taps[kTaps - 1 - tap] = arch * (even - u * odd);
      };
      set(0, polynomial(s, 0.0978261043, 0.0388175373, -0.0726805369, 0.0274395796, -0.0108916548),
          polynomial(s, -0.255697726, 0.217210895, -0.0996401024, 0.0639691608, -0.0320968076));
      set(1, polynomial(s, -0.543478242, 0.109164223, -0.0204187142, 0.0429827933, -0.0202511039),
          polynomial(s, 0.724637592, -0.467600608, 0.234636544, -0.156991211, 0.0757372253));
      set(2, polynomial(s, 0.445652138, -0.14798176, 0.093099251, -0.0704223729, 0.0311427587),
          polynomial(s, -1.34668617, 0.794575294, -0.466473874, 0.303433406, -0.141053142));
      of_taps[2] += 1 - t;
      of_taps[3] += t;
    }
  }
};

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
    constexpr auto kLeast = static_cast<Work>(1e-30);
    const auto mean = static_cast<Work>((at.xx + at.yy) / 2);
    const auto half_difference = static_cast<Work>((at.xx - at.yy) / 2);
    const auto mixed = static_cast<Work>(at.xy);
    const Work squared = half_difference * half_difference + mixed * mixed;
    const Work spread = squared < INFINITY ? squared * inverse_root(greater(squared, kLeast)) : squared;
    const auto factor_for = [](Work eigenvalue) {
      return inverse_root(std::fmax(std::fmin(eigenvalue, kMost), Work{1}));
    };
    const Work along = factor_for(mean + spread);
    const Work across = factor_for(mean - spread);
    const bool has_direction = along != across && spread < INFINITY;
    const Work slope = has_direction ? (along - across) * reciprocal(2 * spread) : 0;
    const Work tilt = has_direction ? slope * half_difference : 0;
    const Work skew = has_direction ? slope * mixed : 0;
    const Work first = (along + across) / 2 + tilt;
    const Work second = (along + across) / 2 - tilt;
    const Work area = reciprocal(along * across);
    return {static_cast<Real>(first), static_cast<Real>(skew), static_cast<Real>(second),
            static_cast<Real>((second + std::fabs(skew)) * area),
            static_cast<Real>((first + std::fabs(skew)) * area)};
  }
};

}  // namespace warpline::math
