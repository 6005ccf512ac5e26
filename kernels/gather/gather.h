#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

namespace warpline::math {

/// The largest pixel is four channels of the widest real type.
inline constexpr int kMaxPixelBytes = 32;

/// In an offset table, this marks a row or column that is filled, not copied. Any sum with it is negative.
inline constexpr std::int64_t kFillOffset = -(std::int64_t{1} << 61);

/// Output pixel (x, y) is the source's pixel number `row_offsets[y] + column_offsets[x]`.
/// That covers flips, quarter turns, crops, padding and nearest-neighbour scaling.
struct Gather {
  const std::int64_t* row_offsets;
  const std::int64_t* column_offsets;
  int pixel_bytes;
  alignas(8) std::uint8_t fill[kMaxPixelBytes];
};

/// Returns the pixel to copy, given the sum of a row's and a column's offset.
WARPLINE_PORTABLE const std::uint8_t* gathered_pixel(const std::uint8_t* picture, std::int64_t offset,
                                                     int pixel_bytes, const std::uint8_t* fill) {
  return offset < 0 ? fill : picture + offset * pixel_bytes;
}

}  // namespace warpline::math
