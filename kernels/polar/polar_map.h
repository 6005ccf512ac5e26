#pragma once

#include <cmath>

#include "kernels/polar/polar.h"
#include "kernels/warp/sampling.h"

namespace warpline::math {

/// This is the grid of `cv2.warpPolar`: row y of the unwrapped picture is at y / rows of a turn, and column x
/// at the radius x * step, or exp(x * step) - 1.
struct PolarMap {
  double center_x;
  double center_y;
  double step;
  int rows;
  double radians_per_row;
  bool is_log;
  /// In the inverse map the output is the disc, and the source is unwrapped.
  bool inverse;
  AngleScale<double> radians;

  /// Returns what the pixels of an output row share.
  WARPLINE_PORTABLE Pair<double> row(int y) const {
    return inverse ? Pair<double>{0, y - center_y} : direction_of_usual(360.0 * y / rows, true);
  }

  WARPLINE_PORTABLE Footprint at(int x, const Pair<double>& row, bool /*has_spread*/ = true) const {
    const double rows_per_radian = rows * (0.5 / kPi);
    if (inverse) {
      const Pair<double> polar = to_polar(x - center_x, row.second, radians);
      const double radial = 1 / (is_log ? step * (polar.first + 1) : step);
      const double around = rows_per_radian / greater(polar.first, 0.5);
      return {(is_log ? std::log1p(polar.first) : polar.first) / step, polar.second * rows_per_radian,
              radial * radial, 0, around * around};
    }
    const double radius = is_log ? std::expm1(x * step) : x * step;
    const double radial = is_log ? step * (radius + 1) : step;
    const double around = radius * radians_per_row;
    const double excess = radial * radial - around * around;
    return {center_x + radius * row.first, center_y + radius * row.second,
            around * around + excess * row.first * row.first, excess * row.first * row.second,
            around * around + excess * row.second * row.second};
  }
};

}  // namespace warpline::math
