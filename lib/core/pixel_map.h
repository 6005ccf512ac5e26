#pragma once

#include "core/layout.h"
#include "warpline/homography.h"

// Matrices that lead from the pixel centres of one picture to those of another. Centres lie at whole numbers.

namespace warpline {

constexpr Homography shift_by(double x, double y) {
  return {1, 0, x, 0, 1, y, 0, 0, 1};
}

inline constexpr Homography kSamePlace = shift_by(0, 0);

/// Returns the map that does `first` and then `second`. Its last element is 1, unless that would be 0.
constexpr Homography followed_by(const Homography& first, const Homography& second) {
  Homography both{};
  for (std::size_t i = 0; i < both.size(); ++i) {
    for (std::size_t k = 0; k < 3; ++k) both[i] += second[i / 3 * 3 + k] * first[3 * k + i % 3];
  }
  if (const double last = both[8]; last != 0) {
    for (double& element : both) element /= last;
  }
  return both;
}

/// The map of a resize, which keeps the picture's outer edges in place.
constexpr Homography stretch(Size from, Size to) {
  const double x = static_cast<double>(to.width) / static_cast<double>(from.width);
  const double y = static_cast<double>(to.height) / static_cast<double>(from.height);
  return {x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1};
}

/// The map that turns a picture of the size `stored` upright from an EXIF orientation.
constexpr Homography orientation_map(Size stored, int orientation) {
  const double x = reads_from_right(orientation) ? -1 : 1;
  const double y = reads_from_bottom(orientation) ? -1 : 1;
  const Homography flips{x, 0, x < 0 ? static_cast<double>(stored.width - 1) : 0,
                         0, y, y < 0 ? static_cast<double>(stored.height - 1) : 0,
                         0, 0, 1};
  return followed_by(flips, turns_sideways(orientation) ? Homography{0, 1, 0, 1, 0, 0, 0, 0, 1} : kSamePlace);
}

}  // namespace warpline
