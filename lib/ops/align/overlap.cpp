#include "ops/align/overlap.h"

#include <algorithm>
#include <cmath>

namespace warpline {
namespace {

double area_within(const std::vector<Point>& corners) {
  double twice = 0;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Point& next = corners[(i + 1) % corners.size()];
    twice += corners[i].x * next.y - corners[i].y * next.x;
  }
  return std::abs(twice) / 2;
}

}  // namespace

std::array<math::Vector3<double>, 4> edges_of(Size picture, const Matrix& matrix, double margin) {
  const Matrix back = matrix.inverse();
  return {back.u + back.w * margin, back.w * (static_cast<double>(picture.width - 1) + margin) - back.u,
          back.v + back.w * margin, back.w * (static_cast<double>(picture.height - 1) + margin) - back.v};
}

// This is Sutherland and Hodgman's clipping.
Overlap::Overlap(Size canvas, Size picture, const Matrix& matrix) : back_(matrix.inverse()) {
  if (!std::isfinite(back_.squared_norm())) return;
  const std::array<Point, 4> whole = corner_pixels(canvas);
  corners_.assign(whole.begin(), whole.end());
  for (const math::Vector3<double>& edge : edges_of(picture, matrix)) {
    std::vector<Point> kept;
    for (std::size_t i = 0; i < corners_.size(); ++i) {
      const Point &a = corners_[i], &b = corners_[(i + 1) % corners_.size()];
      const double at_a = dot(edge, {a.x, a.y, 1.0});
      const double at_b = dot(edge, {b.x, b.y, 1.0});
      if (at_a >= 0) kept.push_back(a);
      if ((at_a >= 0) == (at_b >= 0)) continue;
      const double part = at_a / (at_a - at_b);
      kept.push_back({a.x + part * (b.x - a.x), a.y + part * (b.y - a.y)});
    }
    corners_ = std::move(kept);
  }
}

double Overlap::area() const {
  return area_within(corners_);
}

double Overlap::picture_scale() const {
  std::vector<Point> in_picture(corners_.size());
  std::ranges::transform(corners_, in_picture.begin(), [&](Point corner) { return mapped(back_, corner); });
  return std::sqrt(area_within(in_picture) / area());
}

double Overlap::distance_to(const Matrix& other) const {
  double most = 0;
  for (const Point& corner : corners_) {
    const Point there = mapped(other * back_, corner);
    const double distance = std::hypot(there.x - corner.x, there.y - corner.y);
    most = std::isnan(distance) ? HUGE_VAL : std::max(most, distance);
  }
  return most;
}

Box Overlap::bounds() const {
  const auto [left, right] = std::ranges::minmax(corners_, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(corners_, {}, &Point::y);
  const auto below = [](double value) { return static_cast<std::int64_t>(std::floor(value + 1e-6)); };
  return {below(left.x),
          below(top.y),
          {-below(-right.x) - below(left.x) + 1, -below(-bottom.y) - below(top.y) + 1}};
}

}  // namespace warpline
