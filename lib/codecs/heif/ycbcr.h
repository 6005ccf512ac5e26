#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/layout.h"

// Subsampled YCbCr to RGB, as libavif converts it for Pillow.

namespace warpline {

/// One plane of a decoded picture. Samples of more than 8 bits take two bytes, in the machine's order.
struct HeifPlane {
  const std::uint8_t* rows;
  std::int64_t stride;
  unsigned bits;

  unsigned at(std::int64_t x, std::int64_t y) const {
    const std::uint8_t* row = rows + y * stride;
    return bits > 8 ? reinterpret_cast<const std::uint16_t*>(row)[x] : row[x];
  }
};

struct YcbcrCoding {
  /// The shares of red and of blue in the luma.
  float red = 0;
  float blue = 0;
  bool is_full_range = false;
  /// The chroma has half the rows. It always has half the columns.
  bool halves_rows = false;

  /// `matrix` is a number of ITU-T H.273. Returns nothing unless it stands for fixed shares of the colours.
  static std::optional<YcbcrCoding> numbered(std::uint32_t matrix, bool is_full_range, bool halves_rows);
};

/// Interpolates the chroma bilinearly, taking each of its samples to lie in the middle of its pixels.
class YcbcrRows {
 public:
  /// The planes are Y, Cb and Cr. Each has `size`, so every sample of the chroma is repeated for its pixels.
  YcbcrRows(const YcbcrCoding& coding, const std::array<HeifPlane, 3>& planes, Size size)
      : coding_(coding), planes_(planes), size_(size), rgb_(3 * size.width), sums_(size.width + 2) {}

  /// Returns the red, green and blue of each pixel in turn, with white at 1 and not clamped. They last until
  /// the next call.
  const std::vector<float>& convert(std::int64_t y);

 private:
  /// Puts a row of one chroma plane, on a scale from -0.5 to 0.5, into that same channel of `rgb_`.
  void interpolate(std::size_t channel, std::int64_t y);

  YcbcrCoding coding_;
  std::array<HeifPlane, 3> planes_;
  Size size_;
  std::vector<float> rgb_;
  /// A row of chroma that is filtered down the columns, with one more entry at each end.
  std::vector<float> sums_;
};

}  // namespace warpline
