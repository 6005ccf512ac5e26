#pragma once

#include <array>
#include <vector>

#include "core/layout.h"
#include "kernels/homography/homography.h"
#include "warpline/warp.h"

namespace warpline {

/// Every matrix of an alignment has w > 0 in front of its horizon.
using Matrix = math::Matrix3<double>;

inline Matrix translation(double x, double y) {
  return {{1, 0, x}, {0, 1, y}, {0, 0, 1}};
}

inline Point mapped(const Matrix& matrix, Point point) {
  const auto to = math::Transfer<double>::of(matrix, {point.x, point.y, 0, 0, 0});
  return {to.u, to.v};
}

/// Returns the centres of a picture's corner pixels, clockwise from the top left.
inline std::array<Point, 4> corner_pixels(Size size) {
  const auto right = static_cast<double>(size.width - 1);
  const auto bottom = static_cast<double>(size.height - 1);
  return {{{0, 0}, {right, 0}, {right, bottom}, {0, bottom}}};
}

/// Returns the lines a x + b y + c of the canvas that are all 0 or more just where it shows a picture of that
/// size, out to `margin` beyond the centres of its outer pixels. `matrix` leads from the picture to the
/// canvas.
std::array<math::Vector3<double>, 4> edges_of(Size picture, const Matrix& matrix, double margin = 0);

/// The part of the canvas that a picture covers, which is a convex polygon.
class Overlap {
 public:
  Overlap(Size canvas, Size picture, const Matrix& matrix);

  /// There are none if the overlap is empty.
  const std::vector<Point>& corners() const { return corners_; }
  double area() const;
  /// Returns how many of the picture's pixels there are to the length of one of the canvas's, on average.
  double picture_scale() const;
  /// Returns the greatest distance at a corner between the canvas's point, and where `other` puts the
  /// picture's.
  double distance_to(const Matrix& other) const;
  /// Returns the whole pixels around it. It must not be empty.
  Box bounds() const;

 private:
  Matrix back_;
  std::vector<Point> corners_;
};

}  // namespace warpline
