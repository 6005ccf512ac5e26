#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

namespace warpline::math {

/// What rounding and clamping levels to integers does to them. As a program's value it is three u64. All its
/// members are integers, so that the order of the values does not matter and loops vectorise.
template <typename Counter>
struct LevelTallyOf {
  /// The sum of how many whole levels each value lies outside the range, each counted up to the whole range.
  /// A NaN counts as that much.
  Counter excess = 0;
  /// The bits of the greatest magnitude, as f32. Those of floats from 0 up have the order of the floats.
  Counter peak = 0;
  /// The same for the greatest change to a value.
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
  WARPLINE_PORTABLE void merge(const LevelTallyOf<Other>& other) {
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

using LevelTally = LevelTallyOf<std::uint64_t>;

/// The most values of up to 16 bits whose excess a 32-bit counter holds.
inline constexpr int kMostPerShortTally = 1 << 15;

}  // namespace warpline::math
