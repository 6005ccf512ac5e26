#pragma once

#include "warpline/array.h"
#include "warpline/resize.h"

#pragma GCC visibility push(default)
namespace warpline {

/// What lies beyond a picture's edge: the background, its last pixel, or its mirror image (cba|abc).
enum class Border { constant, replicate, reflect };

/// How a picture is sampled under a coordinate map.
struct WarpOptions {
  /// A warp takes any filter but `hamming` and `box`.
  Filter filter = Filter::bilinear;
  bool antialias = true;
  Border border = Border::constant;
  Color background = kDefaultBackground;
};

/// In pixels, whose centres are at whole numbers.
struct Point {
  double x = 0;
  double y = 0;
};

}  // namespace warpline
#pragma GCC visibility pop
