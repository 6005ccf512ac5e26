#include "ops/align/match_preview.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/layout.h"

namespace warpline {
namespace {

/// A picture as it is shown: reduced by a whole factor, from the column `left` on.
struct Panel {
  static constexpr int kLongestSide = 1024;

  Panel(const math::Plane& shown, int first_column)
      : plane(shown),
        factor(divide_up(std::max(shown.width, shown.height), kLongestSide)),
        width(divide_up(shown.width, factor)),
        height(divide_up(shown.height, factor)),
        left(first_column) {}

  math::Plane plane;
  int factor;
  int width;
  int height;
  int left;
};

/// The panel's darkest value becomes black and its brightest white, since a picture may have any range.
void draw_panel(const Panel& panel, std::uint8_t* rgb, std::int64_t pitch) {
  std::vector<double> sums(static_cast<std::size_t>(panel.width) * panel.height);
  std::vector<double> counts(sums.size());
  for (int y = 0; y < panel.plane.height; ++y) {
    for (int x = 0; x < panel.plane.width; ++x) {
      const int cell = y / panel.factor * panel.width + x / panel.factor;
      sums[cell] += std::isfinite(panel.plane.at(x, y)) ? panel.plane.at(x, y) : 0;
      ++counts[cell];
    }
  }
  std::ranges::transform(sums, counts, sums.begin(), std::divides());
  const auto [darkest, brightest] = std::ranges::minmax(sums);
  for (int i = 0; i < panel.width * panel.height; ++i) {
    const double level = brightest > darkest ? (sums[i] - darkest) / (brightest - darkest) : 0.5;
    std::fill_n(rgb + 3 * (i / panel.width * pitch + panel.left + i % panel.width), 3,
                static_cast<std::uint8_t>(std::lround(255 * level)));
  }
}

}  // namespace

Payload draw_matches(const math::Plane& picture, const math::Plane& reference, std::span<const double> rows,
                     ByteView mask) {
  // This many lines are drawn in each colour. More would hide the pictures.
  constexpr std::int64_t kMostLines = 100;
  constexpr std::array<std::array<std::uint8_t, 3>, 2> kColors = {{{255, 48, 48}, {0, 255, 0}}};
  const Panel from(picture, 0);
  const Panel to(reference, from.width);
  const Size size{from.width + to.width, std::max(from.height, to.height)};
  const Layout layout = image_layout(ElementType::u8, size, 3);
  Bytes rgb(layout.bytes());
  for (const Panel& panel : {from, to}) draw_panel(panel, rgb.data(), size.width);
  for (const int kind : {0, 1}) {
    const std::int64_t every = divide_up<std::int64_t>(std::ranges::count(mask, kind), kMostLines);
    for (std::int64_t match = 0, seen = 0; match < std::ssize(mask); ++match) {
      if (mask[match] != kind || seen++ % every != 0) continue;
      const std::span row = rows.subspan(4 * match, 4);
      const double x = row[0] / from.factor;
      const double y = row[1] / from.factor;
      const double across = to.left + row[2] / to.factor - x;
      const double down = row[3] / to.factor - y;
      const int steps = static_cast<int>(std::max(std::abs(across), std::abs(down))) + 1;
      for (int step = 0; step <= steps; ++step) {
        const auto at = [&](double start, double way, std::int64_t length) {
          return std::clamp<std::int64_t>(std::llround(start + way * step / steps), 0, length - 1);
        };
        std::ranges::copy(kColors[kind],
                          &rgb[3 * (at(y, down, size.height) * size.width + at(x, across, size.width))]);
      }
    }
  }
  return {layout, Buffer(std::move(rgb))};
}

}  // namespace warpline
