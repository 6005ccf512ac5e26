#pragma once

#include <cmath>

#include "kernels/homography/prediction_variance.h"

// Tells how well a table's inliers fix the model over the rest of the table.

namespace warpline::math {

/// A source that lies this many normalised units out is a sentinel for a missing value, and no place.
WARPLINE_PORTABLE bool is_sentinel(const Match<double>& m) {
  return !(std::fabs(m.x) + std::fabs(m.y) < 1e4);
}

/// Returns the expected error, in normalised units, at the worst corner of the box around all the sources.
template <typename Team>
WARPLINE_PORTABLE double error_over_box(const Team& team, const Matches<double>& matches,
                                        const Matrix3<double>& model, const PredictionVariance& prediction) {
  const auto extreme = [&](int axis, double sign) {
    const double* values = matches.array(axis);
    return values[team.arg_max(matches.count, [&](int i) {
      return is_sentinel(matches.at(i)) ? 0.0F : static_cast<float>(greater(sign * values[i], 0.0));
    })];
  };
  const double xs[2] = {extreme(0, -1), extreme(0, 1)};
  const double ys[2] = {extreme(1, -1), extreme(1, 1)};
  double worst = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const double squared = prediction.at(model, xs[corner % 2], ys[corner / 2]);
    worst = squared < 1e30 ? greater(worst, squared) : 1e30;
  }
  return kMeanPerRms * std::sqrt(worst);
}

/// Tells whether the model is a guess at most of the outliers' sources: its error there is over a tenth of
/// the way from the middle of the inliers, which is (x, y). Only inliers may have a weight.
template <typename Team>
WARPLINE_PORTABLE bool is_extrapolated(const Team& team, const FitProblem& problem,
                                       const Matrix3<double>& model, const PredictionVariance& prediction,
                                       double x, double y) {
  constexpr double kMostShare = 0.1;
  constexpr int kMostLooks = 128;
  const Matches<double> matches = problem.matches<double>();
  // These still have the weights of the whole table, in which repeated rows count once.
  const float* weights = problem.matches<float>().array(4);
  const double determinant = model.determinant();
  const int looks = lesser(matches.count, kMostLooks);
  const auto sums = team.template sum<2>(looks, [&](int look, double(&totals)[2]) {
    const auto i = static_cast<int>(std::int64_t{look} * matches.count / looks);
    const Match<double> m = matches.at(i);
    if (m.weight > 0 || is_sentinel(m)) return;
    const double w = dot(model.w, {m.x, m.y, 1.0});
    const double squared_way =
        ((m.x - x) * (m.x - x) + (m.y - y) * (m.y - y)) * std::fabs(determinant / (w * w * w));
    totals[prediction.at(model, m.x, m.y) <= kMostShare * kMostShare * squared_way ? 0 : 1] += weights[i];
  });
  return sums[1] > greater(sums[0], 2.5);
}

}  // namespace warpline::math
