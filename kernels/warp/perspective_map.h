#pragma once

#include <cmath>

#include "kernels/common/quick_math.h"
#include "kernels/homography/homography.h"
#include "kernels/warp/sampling.h"

namespace warpline::math {

struct PerspectiveMap {
  /// This matrix maps the output to the source, with w > 0 in front of the horizon.
  Matrix3<double> back;

  WARPLINE_PORTABLE Vector3<double> row(int y) const {
    return back * Vector3<double>{0, static_cast<double>(y), 1};
  }

  /// Behind the horizon there is no position. Without `has_spread`, the rest of the footprint may be left 0.
  WARPLINE_PORTABLE Footprint at(int x, const Vector3<double>& row, bool has_spread = true) const {
    const double w = row.z + back.w.x * x;
    const double per_w = reciprocal(w > 0 ? w : static_cast<double>(NAN));
    const double across = (row.x + back.u.x * x) * per_w;
    const double down = (row.y + back.v.x * x) * per_w;
    if (!has_spread) return {across, down, 0, 0, 0};
    const Vector3<double> first = (back.u - back.w * across) * per_w;
    const Vector3<double> second = (back.v - back.w * down) * per_w;
    return {across, down, first.x * first.x + first.y * first.y, first.x * second.x + first.y * second.y,
            second.x * second.x + second.y * second.y};
  }
};

}  // namespace warpline::math
