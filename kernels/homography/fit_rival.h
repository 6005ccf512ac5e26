#pragma once

#include "kernels/homography/fit_search.h"
#include "kernels/homography/fit_verdict.h"

// A table may hold a second consistent set of matches, such as another plane or a repeated sign. A short
// second search, among the matches that lie well away from the fit, looks for it.

namespace warpline::math {

/// A rival has at least this share of the fit's support. The search is long enough for one of twice that.
inline constexpr double kLeastRivalShare = 0.25;

/// The search for a rival draws at most this many samples, where the first drew `first`.
WARPLINE_PORTABLE std::uint32_t most_rival_samples(std::uint32_t first) {
  return greater(first / 4, Round().end);
}

/// Follows `finish_fit`, and sets the state up for the rounds of the second search.
template <typename Team>
WARPLINE_PORTABLE void prepare_rival(const Team& team, const FitProblem& problem) {
  constexpr double kConfidence = 0.99;
  // Nearer matches may be the fit's own, with more noise than the threshold allows.
  constexpr double kLeastThresholds = 3;
  FitState state = problem.state();
  const FitResult& result = *problem.result;
  const double least = greater(kLeastRivalShare * static_cast<double>(result.support),
                               sample_size_of(problem.settings.model) + 2.0);
  state.most_samples = 0;
  if (result.verdict == Verdict::reliable && static_cast<double>(problem.count - result.inliers) >= least) {
    const Matches<double> matches = problem.matches<double>();
    float* weights = problem.matches<float>().array(4);
    const double distance = kLeastThresholds * state.threshold;
    const double rest = team.template sum<1>(matches.count, [&](int i, double(&sums)[1]) {
      if (Transfer<double>::of(state.best, matches.at(i)).squared_error < distance * distance) weights[i] = 0;
      sums[0] += matches.array(4)[i] = weights[i];
    })[0];
    if (rest >= least)
      state.most_samples = samples_for(problem.settings.model, 2 * least / rest, kConfidence,
                                       most_rival_samples(state.needed_samples));
  }
  state.needed_samples = state.most_samples;
  state.method = FitSettings::Method::msac;
  // With a score to beat, the search passes quickly over the samples of a table that has no rival.
  state.best = {};
  state.best_score = least / 2;
  team.sync();
  if (team.is_leader()) problem.state() = state;
  team.sync();
}

/// Adds what the second search found to the result, unless chance explains it.
template <typename Team>
WARPLINE_PORTABLE void finish_rival(const Team& team, const FitProblem& problem) {
  const FitState& state = problem.state();
  if (!(state.best.squared_norm() > 0)) return;
  const Matches<double> matches = problem.matches<double>();
  const float* rest = problem.matches<float>().array(4);
  const auto is_inlier = [&](int i) {
    return rest[i] > 0 &&
           Transfer<double>::of(state.best, matches.at(i)).squared_error <= state.threshold * state.threshold;
  };
  // Both calls of `are_collinear` here are made only for the moments.
  Moments targets{};
  are_collinear(team, matches, 1, 0, state.threshold, targets);
  const auto counts = team.template sum<2>(matches.count, [&](int i, double(&sums)[2]) {
    sums[0] += rest[i];
    sums[1] += is_inlier(i) ? 1 : 0;
  });
  const double support = weigh_distinct(team, problem, state.threshold, is_inlier);
  if (support < kLeastRivalShare * static_cast<double>(problem.result->support) ||
      is_chance(team, problem, state.best, counts[0], support, lesser(targets.area(), kNormalArea)))
    return;
  Moments sources{};
  are_collinear(team, matches, 0, 0, state.threshold, sources);
  if (!team.is_leader()) return;
  problem.result->rival = denormalised(state.best, state.from, state.to, sources);
  problem.result->rival_inliers = static_cast<std::int64_t>(counts[1]);
}

}  // namespace warpline::math
