#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

namespace warpline::math {

/// Takes 8-bit RGB from one space of three curves and a matrix to another, in the fixed point that Little CMS
/// uses for such profiles. The sizes in a row of the matrix add up to less than 8, so that sums fit.
struct ColorTables {
  static constexpr int kFractionBits = 14;
  static constexpr std::int32_t kOne = 1 << kFractionBits;

  std::int32_t matrix[3][3];
  std::uint16_t to_light[3][256];
  std::uint8_t from_light[kOne + 1];

  WARPLINE_PORTABLE void convert(const std::uint8_t* in, std::uint8_t* out) const {
    const std::int32_t light[3] = {to_light[0][in[0]], to_light[1][in[1]], to_light[2][in[2]]};
    for (int c = 0; c < 3; ++c) {
      const std::int32_t sum = matrix[c][0] * light[0] + matrix[c][1] * light[1] + matrix[c][2] * light[2];
      out[c] = from_light[lesser(greater(sum + kOne / 2, 0) >> kFractionBits, +kOne)];
    }
  }
};

}  // namespace warpline::math
