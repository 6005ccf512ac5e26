#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "kernels/homography/fit_problem.h"
#include "ops/align/line_fit.h"

namespace warpline {

/// What one way of matching makes of two pictures.
struct Finding {
  math::Verdict verdict;
  /// Where the verdict is against it, this may still be the fit that was judged.
  LineFit fit{};
  std::optional<double> agreement = std::nullopt;
  /// These are the points that the fit rests on.
  std::vector<math::Match<double>> points = {};

  bool is_reliable() const { return verdict == math::Verdict::reliable; }
};

/// What any finding is held to.
struct Standards {
  LineFitScope scope;
  /// This is the greatest error of an inlier.
  double threshold;

  /// True errors are up to about three times the expected one, and must stay near the threshold. They are
  /// greater where less of the pictures agrees.
  math::Verdict verdict_on(const LineFit& fit, double agreement, double least_agreement) const {
    if (agreement < least_agreement) return math::Verdict::pictures_disagree;
    return fit.worst_error() <= threshold * (scope.model ? 1 : 0.5 * agreement) ? math::Verdict::reliable
                                                                                : math::Verdict::uncertain;
  }

  /// Returns how far one matrix puts a corner of the overlap from where another does, which by default is the
  /// identity.
  double distance(const Matrix& a, const Matrix& b = translation(0, 0)) const {
    return scope.overlap(a).distance_to(b);
  }
  /// Lets another fit of the same pictures count against `fit`, as far as the other's own error does not
  /// explain the distance between them. Either may be the wrong one, so each bears half.
  void cross_check(LineFit& fit, const LineFit& other) const {
    const double explained = 3 * other.uncertainty();
    const double apart = distance(fit.matrix, other.matrix);
    if (apart > explained)
      fit.conflict = std::max(fit.conflict, std::sqrt(apart * apart - explained * explained) / 2);
  }
  bool is_unmoved(const Matrix& matrix) const { return distance(matrix) < 0.5; }
};

}  // namespace warpline
