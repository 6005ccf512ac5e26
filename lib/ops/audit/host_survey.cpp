#include "ops/audit/host_survey.h"

#include <algorithm>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/audit/host_survey.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

using math::SurveySums;

/// The sums over this many pixels fit 31 bits, with which the compiler vectorises the loops.
constexpr int kMostPixels = 2048;

template <int kChannels>
void survey_pixels(const std::uint8_t* __restrict__ pixels, int count, std::uint8_t* __restrict__ gray,
                   SurveySums& sums) {
  int samples[kChannels] = {};
  int squares[kChannels] = {};
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const std::uint8_t* pixel = pixels + x * kChannels;
    gray[x] = math::gray_of<kChannels>(pixel);
    for (int c = 0; c < kChannels; ++c) {
      samples[c] += pixel[c];
      squares[c] += pixel[c] * pixel[c];
    }
  }
  for (int c = 0; c < kChannels; ++c) {
    sums.values[SurveySums::kSamples + c] += samples[c];
    sums.values[SurveySums::kSquares + c] += squares[c];
  }
}

/// The pointers are to the first pixel's five terms.
void add_laplacians(const std::uint8_t* middle, const std::uint8_t* left, const std::uint8_t* right,
                    const std::uint8_t* above, const std::uint8_t* below, int count, SurveySums& sums) {
  int total = 0;
  int squares = 0;
  for (int x = 0; x < count; ++x) {
    const auto laplacian =
        static_cast<std::int16_t>(left[x] + right[x] + above[x] + below[x] - 4 * middle[x]);
    total += laplacian;
    squares += laplacian * laplacian;
  }
  sums.values[SurveySums::kLaplacian] += total;
  sums.values[SurveySums::kLaplacianSquares] += squares;
}

void survey_picture(const std::uint8_t* pixels, const Pictures& picture, std::uint8_t* gray,
                    SurveySums& sums) {
  const auto width = static_cast<int>(picture.width);
  const auto height = static_cast<int>(picture.height);
  const auto survey = picture.channels == 1   ? survey_pixels<1>
                      : picture.channels == 2 ? survey_pixels<2>
                      : picture.channels == 3 ? survey_pixels<3>
                                              : survey_pixels<4>;
  for (std::int64_t first = 0; first < picture.pixels(); first += kMostPixels) {
    survey(pixels + first * picture.channels,
           static_cast<int>(std::min<std::int64_t>(kMostPixels, picture.pixels() - first)), gray + first,
           sums);
  }
  for (int y = 0; y < height; ++y) {
    const auto row = [&](int offset) { return gray + math::mirrored(y + offset, height) * picture.width; };
    for (int x = 0; x < width;) {
      const int count = x == 0 || x == width - 1 ? 1 : std::min(kMostPixels, width - 1 - x);
      add_laplacians(row(0) + x, row(0) + math::mirrored(x - 1, width), row(0) + math::mirrored(x + 1, width),
                     row(-1) + x, row(1) + x, count, sums);
      x += count;
    }
  }
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(survey_picture);

math::SurveySums survey_on_host(const std::uint8_t* pixels, const Pictures& picture, std::uint8_t* gray) {
  math::SurveySums sums{};
  HWY_DYNAMIC_DISPATCH(survey_picture)(pixels, picture, gray, sums);
  return sums;
}

}  // namespace warpline
#endif
