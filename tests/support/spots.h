#pragma once

#include <cmath>

#include "tests/support/pictures.h"
#include "warpline/homography.h"

namespace warpline::test {

/// A scene of Gaussian spots, which suits one way of matching.
struct Spots {
  int count;
  double width;
  double noise;

  /// Returns gray f32, in which the pixel (x, y) shows the scene's point (x + left, y + top).
  Payload view(Size size, double left, double top) const {
    Random places(1);
    Random grain(static_cast<unsigned>(size.width + size.height));
    const Layout layout{ElementType::f32, {size.height, size.width}};
    Payload picture{layout, heap().allocate(layout.bytes())};
    auto* values = picture.data.as<float>();
    std::generate_n(values, size.width * size.height,
                    [&] { return std::normal_distribution(100.0, noise)(grain); });
    for (int spot = 0; spot < count; ++spot) {
      const double x = between(places, 0, 3200) / 10.0 - left;
      const double y = between(places, 0, 2400) / 10.0 - top;
      const double peak = between(places, 40, 100);
      const auto span = [&](double middle, std::int64_t length) {
        return std::pair(std::max<std::int64_t>(std::lround(middle - 4 * width), 0),
                         std::min(std::lround(middle + 4 * width), length));
      };
      const auto [first_row, end_row] = span(y, size.height);
      const auto [first_column, end_column] = span(x, size.width);
      for (std::int64_t row = first_row; row < end_row; ++row) {
        for (std::int64_t column = first_column; column < end_column; ++column) {
          const double distance =
              std::hypot(static_cast<double>(column) - x, static_cast<double>(row) - y) / width;
          values[row * size.width + column] += static_cast<float>(peak * std::exp(-distance * distance / 2));
        }
      }
    }
    return picture;
  }
};

inline Spots spots_for(Matching way) {
  return way == Matching::stars       ? Spots{50, 1.5, 1}
         : way == Matching::intensity ? Spots{14, 10, 25}
                                      : Spots{2500, 2.5, 1};
}

}  // namespace warpline::test
