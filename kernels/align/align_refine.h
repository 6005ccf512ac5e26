#pragma once

#include "kernels/align/align.h"
#include "kernels/homography/fit_verdict.h"

// Features are found on a blurred picture, often at half its size. Small patches of the reference, laid on
// the full picture through the fitted model and slid until they fit (Lucas and Kanade, 1981), are matches
// that are many times as exact.

namespace warpline::math {

/// Each round of tracking and refitting reaches patches that the model before it missed. The rounds end
/// sooner once one gains few patches.
inline constexpr int kMostPatchRounds = 10;

/// Holds a patch of the reference, with a pixel around it for its gradients. Each team has one to itself.
struct Patch {
  static constexpr int kSide = 24;
  static constexpr int kPitch = kSide + 2;
  static constexpr int kSamples = kSide * kSide;

  float values[kPitch * kPitch];

  /// Returns the value of sample `i`, and its gradient along x and y.
  WARPLINE_PORTABLE Vector3<float> basis(int i) const {
    const float* at = values + (i / kSide + 1) * kPitch + i % kSide + 1;
    return {at[0], (at[1] - at[-1]) / 2, (at[kPitch] - at[-kPitch]) / 2};
  }
};

/// Slides a patch over the picture, allowing for a gain and an offset in brightness. `to_picture` takes the
/// patch's own pixels, from its middle, and is moved with it. Returns false if the search does not converge,
/// or its result is imprecise.
template <typename Team>
WARPLINE_PORTABLE bool slide_patch(const Team& team, const Patch& patch, const Plane& picture,
                                   Matrix3<double>& to_picture) {
  constexpr int kMostSteps = 6;
  constexpr double kConverged = 0.02;
  constexpr double kLongestStep = 3;
  constexpr double kLeastExplained = 0.5;
  constexpr double kMostDeviation = 0.25;
  constexpr int kHalf = Patch::kSide / 2;
  const auto s = team.template sum_floats<9>(Patch::kSamples, [&](int i, float(&sums)[9]) {
    const Vector3<float> b = patch.basis(i);
    const float terms[9] = {b.x, b.y, b.z, b.x * b.x, b.x * b.y, b.x * b.z, b.y * b.y, b.y * b.z, b.z * b.z};
    for (int n = 0; n < 9; ++n) sums[n] += terms[n];
  });
  const Vector3<double> total = {s[0], s[1], s[2]};
  const Vector3<double> mean = total * (1.0 / Patch::kSamples);
  const Matrix3<double> inverse =
      (Matrix3<double>{{s[3], s[4], s[5]}, {s[4], s[6], s[7]}, {s[5], s[7], s[8]}} - outer(total, mean))
          .inverse();
  for (int step = 0; step < kMostSteps; ++step) {
    const Matrix3<float> h = to_picture.as<float>();
    const auto place = [&](int x, int y) {
      return Transfer<float>::of(h, {static_cast<float>(x), static_cast<float>(y), 0, 0, 0});
    };
    for (int corner = 0; corner < 4; ++corner) {
      const Transfer<float> at = place(corner % 2 == 0 ? -kHalf : kHalf, corner < 2 ? -kHalf : kHalf);
      if (!(at.per_w > 0 && picture.holds(at.u, at.v, 0))) return false;
    }
    const float middle = picture.between(place(0, 0).u, place(0, 0).v);
    const auto r = team.template sum_floats<5>(Patch::kSamples, [&](int i, float(&sums)[5]) {
      const Transfer<float> at = place(i % Patch::kSide - kHalf, i / Patch::kSide - kHalf);
      const float value = picture.between(at.u, at.v) - middle;
      const Vector3<float> b = patch.basis(i) * value;
      const float terms[5] = {b.x, b.y, b.z, value, value * value};
      for (int n = 0; n < 5; ++n) sums[n] += terms[n];
    });
    const Vector3<double> pull = Vector3<double>{r[0], r[1], r[2]} - mean * r[3];
    // The solution holds the gain, and the gain times the patch's displacement.
    const Vector3<double> fit = inverse * pull;
    const double x = fit.y / fit.x;
    const double y = fit.z / fit.x;
    if (!(fit.x > 0 && x * x + y * y < kLongestStep * kLongestStep)) return false;
    to_picture = to_picture * Matrix3<double>{{1, 0, -x}, {0, 1, -y}, {0, 0, 1}};
    if (x * x + y * y > kConverged * kConverged) continue;
    const double all = r[4] - r[3] * r[3] / Patch::kSamples;
    const double unexplained = all - dot(fit, pull);
    return unexplained < (1 - kLeastExplained) * all &&
           unexplained / Patch::kSamples * (inverse.v.y + inverse.w.z) <
               kMostDeviation * kMostDeviation * fit.x * fit.x;
  }
  return false;
}

/// Returns the expected squared error, in pixels, of a model at one of the reference's points. It is negative
/// where the picture does not reach. `inverse` is the inverse of `model`.
WARPLINE_PORTABLE double prediction_variance_at(const AlignProblem& problem, const Matrix3<double>& model,
                                                const Matrix3<double>& inverse,
                                                const PredictionVariance& prediction, double x, double y) {
  const PointNormalisation& from = problem.fit->state().from;
  const PointNormalisation& to = problem.fit->state().to;
  const Transfer<double> source =
      Transfer<double>::of(inverse, {(x - to.x) * to.scale, (y - to.y) * to.scale, 0, 0, 0});
  if (!(source.per_w > 0 && problem.picture.holds(static_cast<float>(source.u / from.scale + from.x),
                                                  static_cast<float>(source.v / from.scale + from.y), 0)))
    return -1;
  return prediction.at(model, source.u, source.v) / (to.scale * to.scale);
}

/// Tells whether a model can be trusted to the threshold, on average over the reference's features that the
/// picture reaches.
template <typename Team>
WARPLINE_PORTABLE bool covers_picture(const Team& team, const AlignProblem& problem,
                                      const Matrix3<double>& model, const PredictionVariance& prediction) {
  const FeatureSet& features = *problem.reference_features;
  const Matrix3<double> inverse = model.inverse();
  const auto sums = team.template sum<2>(features.count, [&](int i, double(&totals)[2]) {
    const double squared = prediction_variance_at(problem, model, inverse, prediction, features.features[i].x,
                                                  features.features[i].y);
    if (squared < 0) return;
    totals[0] += squared;
    totals[1] += 1;
  });
  const double threshold = problem.fit->state().threshold / problem.fit->state().to.scale;
  return sums[0] <= sums[1] * threshold * threshold;
}

/// Returns the match that patch number `slot` gives, which has no weight if it gives none.
template <typename Team>
WARPLINE_PORTABLE Match<double> match_of_patch(const Team& team, const AlignProblem& problem, int slot,
                                               Patch& patch) {
  constexpr int kEach = AlignState::kPatches / 2;
  constexpr int kHalf = Patch::kPitch / 2;
  constexpr double kMostSpacing = 64;
  // Where the model may be further off, a patch could settle on a neighbour in a repeating pattern.
  constexpr double kMostVariance = 2 * 2;
  const AlignState& state = *problem.state;
  const int choices =
      slot < kEach ? static_cast<int>(problem.result->fit.inliers) : problem.reference_features->count;
  if (slot % kEach >= choices) return {};
  const int choice = slot % kEach * choices / lesser(choices, kEach);
  const Feature& feature =
      slot < kEach ? problem.target_of(state.inliers[choice]) : problem.reference_features->features[choice];
  const double x = std::rint(feature.x);
  const double y = std::rint(feature.y);
  const Matrix3<double> inverse = state.model.inverse();
  if (!(prediction_variance_at(problem, state.model, inverse, state.prediction, x, y) < kMostVariance))
    return {};
  const PointNormalisation& from = problem.fit->state().from;
  const PointNormalisation& to = problem.fit->state().to;
  const Matrix3<double> back = from.restore() * inverse * to.normalise();
  const double w = dot(back.w, {x, y, 1.0});
  // Where the picture is coarser than the reference, the patch takes about one sample to each of its pixels.
  const double spacing = greater(std::rint(std::sqrt(w * w * w / back.determinant())), 1.0);
  if (!(w > 0 && spacing <= kMostSpacing) ||
      !problem.reference.holds(static_cast<float>(x), static_cast<float>(y),
                               static_cast<float>(spacing * kHalf)))
    return {};
  const auto pixel = [&](int i, int j) {
    return problem.reference.at(static_cast<int>(x) + static_cast<int>(spacing) * i,
                                static_cast<int>(y) + static_cast<int>(spacing) * j);
  };
  const float middle = pixel(0, 0);
  team.for_each(Patch::kPitch * Patch::kPitch, [&](int i) {
    patch.values[i] = pixel(i % Patch::kPitch - kHalf, i / Patch::kPitch - kHalf) - middle;
  });
  Matrix3<double> to_picture = back * Matrix3<double>{{spacing, 0, x}, {0, spacing, y}, {0, 0, 1}} * (1 / w);
  if (!slide_patch(team, patch, problem.picture, to_picture)) return {};
  const Transfer<double> source = Transfer<double>::of(to_picture, {});
  return {(source.u - from.x) * from.scale, (source.v - from.y) * from.scale, (x - to.x) * to.scale,
          (y - to.y) * to.scale, 1};
}

WARPLINE_PORTABLE Matches<double> patches_of(const AlignProblem& problem) {
  return {problem.state->patches, AlignState::kPatches};
}

template <typename Team>
WARPLINE_PORTABLE void track_patch(const Team& team, const AlignProblem& problem, int slot, Patch& patch) {
  if (!problem.state->is_refining) return;
  const Match<double> match = match_of_patch(team, problem, slot, patch);
  if (team.is_leader()) patches_of(problem).set(slot, match);
}

/// Returns the variance of a model that is fitted to so many matches with such errors, up to a factor.
WARPLINE_PORTABLE double uncertainty_of(double variance, double matches) {
  return matches > 6 ? variance / (matches - 6) : HUGE_VAL;
}

template <typename Team>
WARPLINE_PORTABLE void refit_to_patches(const Team& team, const AlignProblem& problem) {
  constexpr double kLeastPatches = 16;
  AlignState& state = *problem.state;
  if (!state.is_refining) return;
  const double cutoff = 2 * problem.fit->state().threshold;
  Matrix3<double> model = state.model;
  const Linearisation last =
      refit_robustly(team, patches_of(problem), problem.fit->settings.model, model, {cutoff * cutoff, true});
  const double least_error = AlignState::kLeastError * problem.fit->state().to.scale;
  const PredictionVariance prediction =
      PredictionVariance::of(team, patches_of(problem), problem.fit->settings.model, model,
                             4 * greater(std::sqrt(last.variance), least_error), least_error);
  const bool is_spreading = !covers_picture(team, problem, model, prediction);
  if (!team.is_leader()) return;
  const bool is_sound = last.total_weight >= kLeastPatches;
  if (is_sound) {
    state.model = model;
    state.prediction = prediction;
  }
  state.is_refining = is_sound && last.total_weight > (is_spreading ? 1 : 1.1) * state.patch_weight;
  state.patch_weight = last.total_weight;
  state.uncertainty = is_sound ? uncertainty_of(last.variance, last.total_weight) : HUGE_VAL;
}

/// Takes the patches' model if it is the surer one, and most of the features still fit it. Refuses a model
/// that rests on too small a part of the picture.
template <typename Team>
WARPLINE_PORTABLE void finish_alignment(const Team& team, const AlignProblem& problem) {
  constexpr double kLeastKept = 0.5;
  if (!problem.is_reliable()) return;
  const FitProblem& fit = *problem.fit;
  const FitState& state = fit.state();
  const Matrix3<double> model = problem.state->model;
  Alignment result = *problem.result;
  const double rms = result.fit.rms * state.to.scale;
  const auto before = static_cast<double>(result.fit.inliers);
  const Matches<double> matches = fit.matches<double>();
  const double kept = team.template sum<1>(matches.count, [&](int i, double(&sums)[1]) {
    sums[0] +=
        Transfer<double>::of(model, matches.at(i)).squared_error <= state.threshold * state.threshold ? 1 : 0;
  })[0];
  const bool features_cover = covers_picture(team, problem, result.normalised(), result.prediction);
  const bool is_surer =
      problem.state->uncertainty < (features_cover ? uncertainty_of(rms * rms, before) : HUGE_VAL);
  if (!(is_surer && kept >= kLeastKept * before &&
        covers_picture(team, problem, model, problem.state->prediction))) {
    if (features_cover) return;
    team.for_each(fit.count, [&](int i) { fit.mask[i] = 0; });
    if (team.is_leader()) problem.result->fit.verdict = Verdict::extrapolated;
    return;
  }
  const Sums<3> fits = mark_inliers(team, fit, model);
  const Match<double> inlier = matches.at(problem.state->inliers[0]);
  const Feature& source = problem.source_of(problem.state->inliers[0]);
  result.fit.matrix = denormalised(model, state.from, state.to, {inlier.x, inlier.y, 1, 0, 1});
  result.front = std::copysign(
      1.0, dot(result.fit.matrix.w, {source.x, source.y, 1.0}) * dot(model.w, {inlier.x, inlier.y, 1.0}));
  result.patches = problem.state->patch_weight;
  result.prediction = problem.state->prediction;
  result.fit.inliers = static_cast<std::int64_t>(fits[0]);
  result.fit.rms = std::sqrt(fits[1] / fits[0]) / state.to.scale;
  if (team.is_leader()) *problem.result = result;
}

}  // namespace warpline::math
