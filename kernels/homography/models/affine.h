#pragma once

#include "kernels/homography/models/scatter.h"

namespace warpline::math {

/// Any linear map, and a shift.
struct Affine {
  static constexpr int kFreedom = 6;

  template <typename Real>
  WARPLINE_PORTABLE static Matrix3<Real> fit(const Scatter<Real>& s) {
    const Real per_determinant = 1 / (s.xx * s.yy - s.xy * s.xy);
    return s.through_means(
        (s.ux * s.yy - s.uy * s.xy) * per_determinant, (s.uy * s.xx - s.ux * s.xy) * per_determinant,
        (s.vx * s.yy - s.vy * s.xy) * per_determinant, (s.vy * s.xx - s.vx * s.xy) * per_determinant);
  }

  WARPLINE_PORTABLE static double leverage(const Scatter<double>& s, double x, double y) {
    return 2 + 2 * (s.yy * x * x - 2 * s.xy * x * y + s.xx * y * y) / (s.xx * s.yy - s.xy * s.xy);
  }
};

}  // namespace warpline::math
