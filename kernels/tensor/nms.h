#pragma once

#include <cstdint>

#include "kernels/tensor/boxes.h"

// Greedy non-maximum suppression, with the arithmetic of torchvision's CPU code. No multiply may be fused
// with an add here, or the devices would disagree on an overlap that lies at the threshold.

namespace warpline::math {

/// A row of the result is a box's corners, its score and its class.
inline constexpr int kDetectionColumns = 6;

template <typename Real>
struct BestClass {
  /// It is NaN if any of the box's scores is.
  Real score;
  int number;
};

template <typename Real>
WARPLINE_PORTABLE BestClass<Real> best_class(const Real* scores, int classes) {
  BestClass<Real> best{scores[0], 0};
  for (int i = 1; i < classes; ++i) {
    if (scores[i] > best.score || std::isnan(scores[i])) best = {scores[i], i};
  }
  return best;
}

/// A box may have no area, as one that was clamped to the picture's edge. It then overlaps nothing.
template <typename Real>
WARPLINE_PORTABLE bool is_sound(const Box<Real>& box) {
  const Real width = box.items[2] - box.items[0];
  const Real height = box.items[3] - box.items[1];
  return width >= 0 && height >= 0 && std::isfinite(width) && std::isfinite(height);
}

template <typename Real>
WARPLINE_PORTABLE Real area_of(const Box<Real>& box) {
  return (box.items[2] - box.items[0]) * (box.items[3] - box.items[1]);
}

/// Tells whether the intersection over the union is above `iou`, which is not negative.
template <typename Real>
WARPLINE_PORTABLE bool overlaps(const Box<Real>& a, const Box<Real>& b, double iou) {
  const Real width = lesser(a.items[2], b.items[2]) - greater(a.items[0], b.items[0]);
  const Real height = lesser(a.items[3], b.items[3]) - greater(a.items[1], b.items[1]);
  if (width <= 0 || height <= 0) return false;
  const Real shared = width * height;
  return shared / (area_of(a) + area_of(b) - shared) > iou;
}

struct Suppression {
  double iou;
  double min_score;
  std::int64_t boxes;
  int classes;
};

/// What suppression found in one array. A row that does not exist is `kNone`.
struct SuppressionVerdict {
  static constexpr unsigned long long kNone = ~0ULL;

  unsigned long long kept = 0;
  unsigned long long first_nan_score = kNone;
  /// Only the boxes that reach `min_score` count.
  unsigned long long first_bad_box = kNone;
};

}  // namespace warpline::math
