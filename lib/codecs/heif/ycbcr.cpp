#include "codecs/heif/ycbcr.h"

#include <algorithm>

namespace warpline {

std::optional<YcbcrCoding> YcbcrCoding::numbered(std::uint32_t matrix, bool is_full_range, bool halves_rows) {
  const auto with = [&](float kr, float kb) { return YcbcrCoding{kr, kb, is_full_range, halves_rows}; };
  switch (matrix) {
    case 1:
      return with(0.2126F, 0.0722F);
    case 2:  // Decoders take an unspecified matrix for BT.601's.
    case 5:
    case 6:
      return with(0.299F, 0.114F);
    case 4:
      return with(0.30F, 0.11F);
    case 7:
      return with(0.212F, 0.087F);
    case 9:
      return with(0.2627F, 0.0593F);
    default:
      return std::nullopt;
  }
}

// Weights of 1, 2 and 1 on repeated samples give 3/4 of the nearest one and 1/4 of the next. That holds
// wherever the pairs begin, and so also in a picture that libheif has cropped.
void YcbcrRows::interpolate(std::size_t channel, std::int64_t y) {
  const HeifPlane& plane = planes_.at(channel);
  const auto [width, height] = size_;
  const std::int64_t above = coding_.halves_rows ? std::max<std::int64_t>(y - 1, 0) : y;
  const std::int64_t below = coding_.halves_rows ? std::min(y + 1, height - 1) : y;
  for (std::int64_t x = 0; x < width; ++x)
    sums_[x + 1] = static_cast<float>(plane.at(x, above) + 2 * plane.at(x, y) + plane.at(x, below));
  sums_.front() = sums_[1];
  sums_.back() = sums_[width];

  const auto levels = static_cast<float>(1U << plane.bits);
  const float scale = 1 / (coding_.is_full_range ? levels - 1 : levels / 256 * 224);
  const auto store = [&](std::int64_t x, float level) {
    rgb_[3 * x + channel] = (level - levels / 2) * scale;
  };
  for (std::int64_t x = 0; x < width; ++x) store(x, (sums_[x] + 2 * sums_[x + 1] + sums_[x + 2]) / 16);
  // For an 8-bit result libavif uses libyuv, which blends no other column into the last, even at an odd
  // width.
  if (plane.bits == 8) store(width - 1, sums_[width] / 4);
}

const std::vector<float>& YcbcrRows::convert(std::int64_t y) {
  interpolate(1, y);
  interpolate(2, y);
  const auto levels = static_cast<float>(1U << planes_[0].bits);
  const float black = coding_.is_full_range ? 0 : levels / 256 * 16;
  const float scale = 1 / (coding_.is_full_range ? levels - 1 : levels / 256 * 219);
  const float per_green = 1 / (1 - coding_.red - coding_.blue);
  for (std::int64_t x = 0; x < size_.width; ++x) {
    float* pixel = &rgb_[3 * x];
    const float luma = (static_cast<float>(planes_[0].at(x, y)) - black) * scale;
    const float red = luma + 2 * (1 - coding_.red) * pixel[2];
    const float blue = luma + 2 * (1 - coding_.blue) * pixel[1];
    pixel[0] = red;
    pixel[1] = (luma - coding_.red * red - coding_.blue * blue) * per_green;
    pixel[2] = blue;
  }
  return rgb_;
}

}  // namespace warpline
