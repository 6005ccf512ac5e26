#pragma once

#include <cstdint>

#include "kernels/math/portable.h"

namespace warpline::math {

/// What rounding levels to integers does to them. As a program's value it is three u64.
template <typename Counter>
struct LevelTallyOf {
  Counter clamped = 0;
  /// Only whether these two are 0 matters.
  Counter above_zero = 0;
  Counter from_two = 0;

  template <typename Real>
  WARPLINE_PORTABLE void add(Real level, Real top) {
    clamped += level >= Real{-0.5} && level <= top + Real{0.5} ? 0 : 1;
    above_zero |= level > 0 ? 1 : 0;
    from_two |= level >= 2 ? 1 : 0;
  }
};

using LevelTally = LevelTallyOf<std::uint64_t>;

}  // namespace warpline::math
