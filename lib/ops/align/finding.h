#pragma once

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

  /// True errors are up to about three times the expected one, and must stay near the threshold.
  bool is_precise(const LineFit& fit) const { return fit.doubt <= threshold * (scope.model ? 1 : 0.5); }
};

}  // namespace warpline
