#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

namespace warpline {

/// The filters have their codes in the PNG specification, section 9.2.
enum RowFilter : std::uint8_t { kUnfiltered = 0, kSub = 1, kUp = 2, kAverage = 3, kPaeth = 4 };

/// Paeth's predictor, without branches. A CPU's compiler uses its widest vectors if T has 16 bits.
template <typename T>
WARPLINE_PORTABLE T paeth(T left, T up, T corner) {
  const auto distance = [](T difference) { return math::greater<T>(difference, -difference); };
  const T from_left = distance(up - corner);
  const T from_up = distance(left - corner);
  const T from_corner = distance(left + up - 2 * corner);
  const T other = from_up <= from_corner ? up : corner;
  return from_left <= math::lesser(from_up, from_corner) ? left : other;
}

}  // namespace warpline
