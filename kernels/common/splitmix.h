#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

// SplitMix64 (Steele, Lea and Flood, 2014).

namespace warpline::math {

/// What the generator adds to its state for each number.
inline constexpr std::uint64_t kSplitmixStep = 0x9E3779B97F4A7C15U;

/// Returns the number that the generator gives next if its state is `bits`.
WARPLINE_PORTABLE std::uint64_t splitmix64(std::uint64_t bits) {
  bits += kSplitmixStep;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31U;
}

}  // namespace warpline::math
