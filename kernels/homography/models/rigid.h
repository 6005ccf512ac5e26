#pragma once

#include "kernels/homography/models/scatter.h"

namespace warpline::math {

/// A turn and a shift.
struct Rigid {
  static constexpr int kFreedom = 3;

  template <typename Real>
  WARPLINE_PORTABLE static Matrix3<Real> fit(const Scatter<Real>& s) {
    const Real along = s.ux + s.vy;
    const Real across = s.vx - s.uy;
    const Real length = std::sqrt(along * along + across * across);
    return s.through_means(along / length, -across / length, across / length, along / length);
  }

  WARPLINE_PORTABLE static double leverage(const Scatter<double>& s, double x, double y) {
    return 2 + (x * x + y * y) / (s.xx + s.yy);
  }
};

}  // namespace warpline::math
