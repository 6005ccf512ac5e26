#pragma once

#include "kernels/homography/models/scatter.h"

namespace warpline::math {

/// A shift.
struct Translation {
  static constexpr int kFreedom = 2;

  template <typename Real>
  WARPLINE_PORTABLE static Matrix3<Real> fit(const Scatter<Real>& s) {
    return s.through_means(1, 0, 0, 1);
  }

  WARPLINE_PORTABLE static double leverage(const Scatter<double>& /*s*/, double /*x*/, double /*y*/) {
    return 2;
  }
};

}  // namespace warpline::math
