#pragma once

#include "kernels/common/portable.h"
#include "warpline/element_type.h"

namespace warpline::math {

/// Tells where one output pixel lies in the source, and how far it spreads there.
struct Footprint {
  double x;
  double y;
  /// These are the entries of J J^T, for the Jacobian J of the source's coordinates by the output's.
  double xx;
  double xy;
  double yy;

  /// Tells whether the map shrinks the picture along any direction.
  WARPLINE_PORTABLE bool shrinks() const { return (xx + yy > 2) | ((1 - xx) * (1 - yy) < xy * xy); }
};

/// Holds pictures of one size that are sampled at the same places. They share the work on positions and
/// weights, which is most of a GPU's work for a wide or stretched filter. No result depends on the others.
struct Layers {
  static constexpr int kMost = 4;

  const void* sources[kMost];
  void* destinations[kMost];
  int count;
};

struct Sampling {
  enum class Filter { nearest, bilinear, bicubic, lanczos };
  enum class Border { constant, replicate, reflect };

  ElementType type;
  int channels;
  int width;
  int height;
  bool has_alpha;
  Filter filter;
  bool antialias;
  Border border;
  /// If the source is an unwrapped disc, its rows go round, and its left edge, the centre, is no border.
  bool is_disc;
  /// The background is in the samples' own levels.
  double background[4];

  /// Tells whether a box of taps lies so well inside the picture that the fast paths may take it. They read a
  /// little beyond the end of each row of taps, so a long enough row must follow.
  WARPLINE_PORTABLE bool holds(int left, int top, int right, int bottom) const {
    constexpr int kLeastWidth = 16;
    return (left | top | (width - 1 - right) | (height - 2 - bottom) | (width - kLeastWidth)) >= 0;
  }

  /// Calls `visit(Count<radius>{})` for the filter's radius, which is 0 for `nearest`.
  template <typename Visitor>
  void visit_radius(Visitor&& visit) const {
    filter == Filter::nearest    ? visit(Count<0>{})
    : filter == Filter::bilinear ? visit(Count<1>{})
    : filter == Filter::bicubic  ? visit(Count<2>{})
                                 : visit(Count<3>{});
  }
};

}  // namespace warpline::math
