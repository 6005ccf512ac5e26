#pragma once

#include "kernels/homography/models/scatter.h"

namespace warpline::math {

/// A zoom, a turn and a shift.
struct Similarity {
  static constexpr int kFreedom = 4;

  template <typename Real>
  WARPLINE_PORTABLE static Matrix3<Real> fit(const Scatter<Real>& s) {
    const Real along = (s.ux + s.vy) / (s.xx + s.yy);
    const Real across = (s.vx - s.uy) / (s.xx + s.yy);
    return s.through_means(along, -across, across, along);
  }

  WARPLINE_PORTABLE static double leverage(const Scatter<double>& s, double x, double y) {
    return 2 + 2 * (x * x + y * y) / (s.xx + s.yy);
  }
};

}  // namespace warpline::math
