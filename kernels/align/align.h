#pragma once

#include <climits>

#include "kernels/align/sift_points.h"
#include "kernels/homography/prediction_variance.h"

// Aligns a picture to a reference, once both have their features: matches them, and checks the fit of those
// matches against what else the features tell. align_refine.h then makes it exact.

namespace warpline::math {

/// Keeps the two nearest descriptors that a search has seen so far.
struct Neighbours {
  int nearest = INT_MAX / 64;
  int second = INT_MAX / 64;
  int index = -1;

  /// Considers one more candidate, at the given squared distance.
  WARPLINE_PORTABLE void add(int distance, int candidate) {
    second = lesser(second, greater(nearest, distance));
    index = distance < nearest ? candidate : index;
    nearest = lesser(nearest, distance);
  }

  /// Returns the nearest candidate if it passes Lowe's ratio test at 0.8, and else -1. The copies of a
  /// repeating pattern differ by noise and rounding alone, so their ratio means nothing: the second must also
  /// be unlike in itself.
  WARPLINE_PORTABLE int match() const {
    constexpr int kLeastSecond = 100 * 100;
    return 25 * nearest < 16 * second && second > kLeastSecond ? index : -1;
  }
};

struct Alignment {
  FitResult fit;
  std::int64_t matches;
  /// This is the sign that the homogeneous coordinate w has at the inliers.
  double front;
  /// This counts the patches that the matrix was refined on.
  double patches;
  /// The matrix between the normalised points has this prediction variance.
  PredictionVariance prediction;
  PointNormalisation from;
  PointNormalisation to;

  /// Returns the matrix between the fit's normalised points, with w > 0 at the inliers.
  WARPLINE_PORTABLE Matrix3<double> normalised() const {
    return to.normalise() * fit.matrix * from.restore() * front;
  }
};

struct AlignState {
  /// Half of the patches lie at inliers, and half at any of the reference's features.
  static constexpr int kPatches = 1024;
  /// No match is trusted to be nearer the truth than this many pixels.
  static constexpr double kLeastError = 0.05;

  /// The matches that the patches give are stored in the layout of Matches<double>.
  alignas(64) double patches[5 * kPatches];
  /// The current model is normalised as the fit is, with w > 0 at the inliers.
  Matrix3<double> model;
  PredictionVariance prediction;
  /// This is `uncertainty_of` the patches under `model`.
  double uncertainty;
  double patch_weight;
  bool is_refining;
  /// Each feature has here the index of the reference's feature that it matches, or -1.
  int partners[FeatureSet::kMost];
  /// Each match has here the index of its feature.
  int sources[FeatureSet::kMost];
  /// These are the indices of the matches that are inliers.
  int inliers[FeatureSet::kMost];
};

struct AlignProblem {
  Plane picture;
  Plane reference;
  const FeatureSet* features;
  const FeatureSet* reference_features;
  AlignState* state;
  /// The fit has room for a match for each feature. `gather_matches` sets its count.
  FitProblem* fit;
  /// This is the same array as `fit->given`, but writable.
  double* rows;
  /// `fit->result` points into this result.
  Alignment* result;

  WARPLINE_PORTABLE const Feature& source_of(int match) const {
    return features->features[state->sources[match]];
  }
  WARPLINE_PORTABLE const Feature& target_of(int match) const {
    return reference_features->features[state->partners[state->sources[match]]];
  }
  WARPLINE_PORTABLE bool is_reliable() const { return result->fit.verdict == Verdict::reliable; }
};

template <typename Team>
WARPLINE_PORTABLE void gather_matches(const Team& team, const AlignProblem& problem) {
  AlignState& state = *problem.state;
  const int count = team.compact(
      problem.features->count, [&](int i) { return state.partners[i] >= 0 ? 1 : 0; },
      [&](int i, int match) {
        state.sources[match] = i;
        double* row = problem.rows + 4 * match;
        row[0] = problem.source_of(match).x;
        row[1] = problem.source_of(match).y;
        row[2] = problem.target_of(match).x;
        row[3] = problem.target_of(match).y;
      });
  if (team.is_leader()) problem.result->matches = problem.fit->count = count;
}

/// Tells whether the matrix turns and scales a feature into its match, to about 30 degrees and a factor of 2.
/// No mirror image does.
WARPLINE_PORTABLE bool agrees_in_scale_and_angle(const Matrix3<double>& h, const Feature& from,
                                                 const Feature& to) {
  const Transfer<double> at = Transfer<double>::of(h, {from.x, from.y, 0, 0, 0});
  const Vector3<double> first = (h.u - h.w * at.u) * at.per_w;
  const Vector3<double> second = (h.v - h.w * at.v) * at.per_w;
  const double growth =
      (first.x * second.y - first.y * second.x) * from.scale * from.scale / (to.scale * to.scale);
  // A gradient goes by the inverse of the Jacobian's transpose.
  const double cosine = std::cos(from.angle * kTurn);
  const double sine = std::sin(from.angle * kTurn);
  const double x = second.y * cosine - second.x * sine;
  const double y = first.x * sine - first.y * cosine;
  return growth > 0.25 && growth < 4 &&
         x * std::cos(to.angle * kTurn) + y * std::sin(to.angle * kTurn) > 0.85 * std::sqrt(x * x + y * y);
}

/// Checks a reliable fit against the scales and angles of its features. The verdict on a table rests on
/// positions alone, and trusts a few matches that all fit, which is too little for images.
template <typename Team>
WARPLINE_PORTABLE void check_alignment(const Team& team, const AlignProblem& problem) {
  constexpr double kLeastSupport = 8;
  const FitProblem& fit = *problem.fit;
  AlignState& state = *problem.state;
  Alignment result = *problem.result;
  if (result.fit.verdict == Verdict::reliable) {
    const Matrix3<double>& h = result.fit.matrix;
    const int inliers = team.compact(
        fit.count, [&](int i) { return int{fit.mask[i]}; },
        [&](int i, int place) { state.inliers[place] = i; });
    const auto sums = team.template sum<2>(inliers, [&](int i, double(&totals)[2]) {
      const int match = state.inliers[i];
      const Feature& from = problem.source_of(match);
      totals[0] += agrees_in_scale_and_angle(h, from, problem.target_of(match))
                       ? fit.matches<double>().array(4)[match]
                       : 0;
      totals[1] += std::copysign(1.0, dot(h.w, {from.x, from.y, 1.0}));
    });
    result.front = std::copysign(1.0, sums[1]);
    result.patches = 0;
    result.from = fit.state().from;
    result.to = fit.state().to;
    const Matrix3<double> model = result.normalised();
    result.prediction = PredictionVariance::without_lone_matches(
        team, fit.matches<double>(), fit.settings.model, model, fit.state().threshold,
        AlignState::kLeastError * fit.state().to.scale);
    if (team.is_leader()) {
      state.model = model;
      state.prediction = result.prediction;
    }
    if (sums[0] < greater(kLeastSupport, static_cast<double>(result.fit.support) / 2)) {
      result.fit.verdict = Verdict::features_disagree;
      team.for_each(fit.count, [&](int i) { fit.mask[i] = 0; });
    }
  } else if (problem.reference_features->count < kLeastSupport) {
    result.fit.verdict = Verdict::no_reference_features;
  } else if (problem.features->count < kLeastSupport) {
    result.fit.verdict = Verdict::no_features;
  }
  team.sync();
  if (!team.is_leader()) return;
  *problem.result = result;
  state.patch_weight = 0;
  state.is_refining = result.fit.verdict == Verdict::reliable;
}

}  // namespace warpline::math
