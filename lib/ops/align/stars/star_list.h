#pragma once

#include "ops/align/pyramid.h"

namespace warpline {

struct StarList {
  static constexpr int kMost = 1024;
  /// Fewer stars than this could match by chance.
  static constexpr int kLeast = 5;

  /// The brightest come first, and their variances are in squared pixels.
  std::array<math::Star, kMost> stars;
  int count;
  /// The stars make up most of the picture's detail.
  bool is_star_field;

  std::span<const math::Star> all() const { return std::span(stars).first(count); }
};

StarList find_stars(Workbench& bench, Pyramid& picture);

}  // namespace warpline
