#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/align/overlap.h"

namespace warpline {

/// The squares in which two pictures of one size show the same thing at the very same place, as they do a
/// date stamp, a scale bar, dust or the rim of a microscope's field.
class Overlay {
 public:
  Overlay(Size size, double side)
      : side_(side),
        across_(cell_of(static_cast<double>(size.width)) + 1),
        down_(cell_of(static_cast<double>(size.height)) + 1),
        marks_(across_ * down_) {}

  /// Adds the square about that point, and a little more, since an overlay may reach into the squares beside
  /// it.
  void add(Point middle) {
    area_ += side_ * side_;
    any_cell(middle, side_ / 2, [this](std::int64_t cell) {
      marks_[cell] = true;
      return false;
    });
  }

  double area() const { return area_; }
  /// Tells whether it reaches towards all four corners, as the rim of a microscope's field or a frame does.
  bool surrounds(Size size) const {
    const auto width = static_cast<double>(size.width);
    const auto height = static_cast<double>(size.height);
    const auto is_towards = [&](Point corner) {
      return is_near(corner, 0.35 * std::min(width, height) + std::abs(width - height) / 2);
    };
    return is_towards({0, 0}) && is_towards({width, 0}) && is_towards({0, height}) &&
           is_towards({width, height});
  }
  /// Tells whether it lies within `reach` of the point along both axes.
  bool is_near(Point point, double reach) const {
    return any_cell(point, reach, [this](std::int64_t cell) -> bool { return marks_[cell]; });
  }

 private:
  /// A cell is half as wide as a square.
  std::int64_t cell_of(double position) const {
    return static_cast<std::int64_t>(std::floor(std::fmax(-1, std::fmin(2 * position / side_, kMaxSide))));
  }

  template <typename Test>
  bool any_cell(Point point, double reach, Test test) const {
    for (std::int64_t y = std::max<std::int64_t>(cell_of(point.y - reach), 0);
         y <= std::min(cell_of(point.y + reach), down_ - 1); ++y) {
      for (std::int64_t x = std::max<std::int64_t>(cell_of(point.x - reach), 0);
           x <= std::min(cell_of(point.x + reach), across_ - 1); ++x) {
        if (test(y * across_ + x)) return true;
      }
    }
    return false;
  }

  double side_;
  std::int64_t across_;
  std::int64_t down_;
  std::vector<bool> marks_;
  double area_ = 0;
};

}  // namespace warpline
