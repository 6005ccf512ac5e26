#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/common/element.h"

namespace warpline::math {

template <typename Real>
using Box = Group<Real, 4>;

template <typename Real, typename T>
WARPLINE_PORTABLE Box<Real> box_as(const Box<T>& box) {
  return {{static_cast<Real>(box.items[0]), static_cast<Real>(box.items[1]), static_cast<Real>(box.items[2]),
           static_cast<Real>(box.items[3])}};
}

/// Decodes boxes as SqueezeDet does (Wu et al., 2017), from the network's pixels to the image's.
struct BoxDecoding {
  struct Axis {
    /// The scale is the image's side over the network's.
    double scale;
    double shift;
    /// Corners are clamped to this coordinate, the image's last pixel.
    double last;
  };

  Axis axes[2];

  /// Turns centre x, centre y, width and height into left, top, right and bottom. A NaN stays a NaN.
  template <typename Real>
  WARPLINE_PORTABLE Box<Real> decode(const Box<Real>& delta, const Box<Real>& anchor) const {
    Box<Real> corners;
    for (int i = 0; i < 2; ++i) {
      const auto scale = static_cast<Real>(axes[i].scale);
      const auto last = static_cast<Real>(axes[i].last);
      const Real side = anchor.items[i + 2];
      const Real center =
          (anchor.items[i] + delta.items[i] * side) * scale + static_cast<Real>(axes[i].shift);
      const Real growth = delta.items[i + 2];
      const Real half =
          side * (growth < 1 ? std::exp(growth) : static_cast<Real>(2.718281828459045) * growth) * scale / 2;
      corners.items[i] = lesser(greater(center - half, Real{0}), last);
      corners.items[i + 2] = lesser(greater(center + half, Real{0}), last);
    }
    return corners;
  }
};

}  // namespace warpline::math
