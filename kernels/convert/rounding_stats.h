#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

namespace warpline::math {

/// Measures what rounding and clamping levels to integers does to them. As a program's value it is three u64.
/// All its members are integers, so that the order of the values does not matter and loops vectorise.
template <typename Counter>
struct RoundingStatsOf {
  /// This is the sum of how many whole levels each value lies outside the range, each counted up to the whole
  /// range. A NaN counts as that much.
  Counter excess = 0;
  /// These are the bits of the greatest magnitude, as f32. The bits of non-negative floats are ordered as the
  /// floats are.
  Counter peak = 0;
  /// These are the bits of the greatest change to a value, as f32.
  Counter error = 0;

  /// Returns what is stored: `level` clamped to [0, top] and rounded, ties to even, with NaN as 0.
  template <typename Real>
  WARPLINE_PORTABLE Real add(Real level, Real top) {
    // Adding this pushes the fraction out, which rounds it; unlike rint, that vectorises on any CPU.
    constexpr Real kNoFraction = sizeof(Real) == 4 ? 0x1p23 : 0x1p52;
    const bool is_number = level == level;  // NOLINT(misc-redundant-expression)
    const Real value = is_number ? level : 0;
    const Real stored = (lesser(greater(value, Real{0}), top) + kNoFraction) - kNoFraction;
    const std::uint32_t change = magnitude_bits(value - stored);
    const std::uint32_t counted = lesser(is_number ? change : ~0U, magnitude_bits(top));
    excess += static_cast<int>(with_same_bits<float>(counted));
    peak = greater<Counter>(peak, magnitude_bits(value));
    error = greater<Counter>(error, change);
    return stored;
  }

  template <typename Other>
  WARPLINE_PORTABLE void merge(const RoundingStatsOf<Other>& other) {
    excess += other.excess;
    peak = greater<Counter>(peak, other.peak);
    error = greater<Counter>(error, other.error);
  }

 private:
  template <typename Real>
  WARPLINE_PORTABLE static std::uint32_t magnitude_bits(Real value) {
    return with_same_bits<std::uint32_t>(static_cast<float>(value)) & 0x7FFFFFFFU;
  }
};

using RoundingStats = RoundingStatsOf<std::uint64_t>;

/// A 32-bit counter holds the excess of this many values of up to 16 bits.
inline constexpr int kMostPerShortStats = 1 << 15;

}  // namespace warpline::math
