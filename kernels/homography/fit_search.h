#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/homography/fit_refine.h"

// Draws samples in rounds of growing size, for RANSAC (Fischler and Bolles, 1981), MSAC (Torr and Zisserman,
// 2000) with local optimisation (Lebeda, Matas and Chum, 2012), and least median of squares (Rousseeuw,
// 1984). Within a round the samples are independent, so any number of threads can share them and get the same
// result.

namespace warpline::math {

/// A sample is worth optimising if it has at least this fraction of the best score.
inline constexpr double kWorthOptimising = 0.2;

/// A round draws the samples numbered from `first` up to `end`.
struct Round {
  std::uint32_t first = 0;
  std::uint32_t end = 256;

  WARPLINE_PORTABLE Round next() const { return {end, end < 1U << 30U ? 4 * end : UINT32_MAX}; }
};

/// A sample depends on the seed and its number alone, so samples can be drawn in any order, by any thread.
/// Matches are drawn by their weights, so that repeated rows, such as padding, do not crowd out the others.
template <typename Real, int kCount>
WARPLINE_PORTABLE bool draw_sample(const Matches<Real>& matches, std::uint64_t seed, std::uint32_t sample,
                                   Match<Real> (&drawn)[kCount]) {
  constexpr int kMostDraws = 4096;
  std::uint64_t bits = splitmix64(splitmix64(seed) + sample);
  int indices[4] = {-1, -1, -1, -1};
  for (int i = 0, draws = 0; i < kCount; ++i) {
    for (bool is_taken = false; !is_taken; bits = splitmix64(bits)) {
      if (++draws > kMostDraws) return false;
      const auto index = static_cast<int>((bits >> 32U) * static_cast<unsigned>(matches.count) >> 32U);
      is_taken =
          static_cast<Real>(static_cast<int>(bits & 0xFFFFFFU)) < matches.array(4)[index] * 0x1000000 &&
          (i < 1 || index != indices[0]) && (i < 2 || index != indices[1]) && (i < 3 || index != indices[2]);
      indices[i] = index;
    }
    drawn[i] = matches.at(indices[i]);
  }
  return true;
}

/// Returns false if the sample fixes no matrix.
template <typename Real>
WARPLINE_PORTABLE bool model_of_sample(const FitProblem& problem, std::uint32_t sample,
                                       Matrix3<Real>& model) {
  const Matches<Real> matches = problem.matches<Real>();
  const std::uint64_t seed = problem.settings.seed;
  if (problem.settings.model == Model::homography) {
    Match<Real> four[4];
    return draw_sample(matches, seed, sample, four) && through_four(four, model);
  }
  return visit_closed_form(problem.settings.model, [&](auto form) {
    using Form = decltype(form);
    Match<Real> drawn[(Form::kFreedom + 1) / 2];
    if (!draw_sample(matches, seed, sample, drawn)) return false;
    model = Form::fit(Scatter<Real>::of(drawn));
    const Real growth = std::fabs(model.determinant());
    return growth > static_cast<Real>(1e-9) && growth < static_cast<Real>(1e9);
  });
}

/// Returns how many samples give a clean one with that confidence, where `share` of the matches are inliers.
WARPLINE_PORTABLE std::uint32_t samples_for(Model model, double share, double confidence,
                                            std::uint32_t most) {
  const double clean = lesser(std::pow(share, static_cast<double>(sample_size_of(model))), 0.99);
  const double needed = clean > 0 ? std::log1p(-confidence) / std::log1p(-clean) + 1 : HUGE_VAL;
  return needed < most ? static_cast<std::uint32_t>(needed) : most;
}

/// Counts the votes of the matches within a distance. With `kFades` a vote falls to 0 with the squared error.
template <bool kFades, typename Real, typename Team>
WARPLINE_PORTABLE double votes_for(const Team& team, const Matches<Real>& matches, const Matrix3<Real>& model,
                                   Real squared_distance) {
  const Real fade = 1 / squared_distance;
  return team.template sum_matches<1>(matches, [&](const auto& m, auto& totals) {
    using V = std::decay_t<decltype(m.x)>;
    const V left = 1 - Transfer<V>::of(model, m).squared_error * fade;
    totals[0] += (left > 0 ? (kFades ? left : V{} + 1) : V{}) * m.weight;
  })[0];
}

/// Returns a model's score, which is greater for a better one. For `lmeds` it is 1 over the median squared
/// error, which is found by bisecting its leading bits.
template <typename Real, typename Team>
WARPLINE_PORTABLE float score_of(const Team& team, const FitProblem& problem, const Matrix3<Real>& model,
                                 double threshold) {
  const Matches<Real> matches = problem.matches<Real>();
  const auto squared = static_cast<Real>(threshold * threshold);
  if (problem.state().method == FitSettings::Method::msac)
    return static_cast<float>(votes_for<true>(team, matches, model, squared));
  if (problem.state().method == FitSettings::Method::ransac)
    return static_cast<float>(votes_for<false>(team, matches, model, squared));
  // The sample's own matches fit any model, so the median is of the others.
  const double half = team.template sum_matches<1>(matches, [](const auto& m, auto& totals) {
    totals[0] += m.weight;
  })[0] / 2 + sample_size_of(problem.settings.model) / 2.0;
  const auto least = with_same_bits<std::uint32_t>(0x1p-48F);
  std::uint32_t below = 0;
  for (std::uint32_t bit = 1U << 28U; bit >= 1U << 19U; bit /= 2) {
    if (votes_for<false>(team, matches, model,
                         static_cast<Real>(with_same_bits<float>(least + below + bit))) < half)
      below += bit;
  }
  return 1 / with_same_bits<float>(least + below + (1U << 19U));
}

/// Scores a sample with a team of one thread. Returns 0 if a look at a part of the matches shows it to be of
/// no use beside the best model of the earlier rounds.
template <typename Real, typename Team>
WARPLINE_PORTABLE float score_of_sample(const Team& team, const FitProblem& problem,
                                        const Matrix3<Real>& model) {
  constexpr int kPart = 8;
  constexpr int kLeastMatches = 512;
  const FitState& state = problem.state();
  const double expected = kWorthOptimising * state.best_score / kPart;
  if (state.method != FitSettings::Method::lmeds && problem.count >= kLeastMatches && expected >= 3) {
    const Matches<Real> part{problem.matches<Real>().values, problem.count, kPart};
    if (votes_for<false>(team, part, model, static_cast<Real>(state.threshold * state.threshold)) <
        expected / 2)
      return 0;
  }
  return score_of(team, problem, model, state.threshold);
}

/// Optimises the round's candidates, keeps the best model so far, and sets how many samples its support calls
/// for.
template <typename Real, typename Team>
WARPLINE_PORTABLE void conclude_round(const Team& team, const FitProblem& problem) {
  using Method = FitSettings::Method;
  // A sample of noisy inliers fits only the matches near it, so the cutoff starts wide.
  constexpr int kCutoffs = 3;
  constexpr double kWidestCutoff = 6;
  const Matches<Real> matches = problem.matches<Real>();
  const FitSettings& settings = problem.settings;
  FitState& state = problem.state();
  const double threshold = state.threshold;
  Matrix3<double> best = state.best;
  double best_score = state.best_score;
  for (const unsigned long long key : state.candidates) {
    Matrix3<Real> sampled{};
    if (key == 0 || !model_of_sample(problem, ~static_cast<std::uint32_t>(key), sampled)) continue;
    Matrix3<double> model = sampled.template as<double>();
    double score = with_same_bits<float>(static_cast<std::uint32_t>(key >> 32U));
    const bool optimises = state.method == Method::msac && score > kWorthOptimising * best_score;
    double cutoff = kWidestCutoff * threshold;
    for (int stage = 0;; ++stage, cutoff /= 2) {
      if (score > best_score) {
        best = model;
        best_score = score;
      }
      if (!optimises || stage == kCutoffs) break;
      descend(team, matches, settings.model, model, {cutoff * cutoff, true}, 4, 0.01 * threshold);
      score = score_of(team, problem, model.as<Real>(), threshold);
    }
  }

  const double all =
      team.template sum_matches<1>(matches, [](const auto& m, auto& totals) { totals[0] += m.weight; })[0];
  const double share =
      state.method == Method::lmeds ? 0.4
      : best_score > 0
          ? votes_for<false>(team, matches, best.as<Real>(), static_cast<Real>(threshold * threshold)) / all
          : 0;
  team.sync();
  if (team.is_leader()) {
    state.best = best;
    state.best_score = best_score;
    state.needed_samples = samples_for(settings.model, share, settings.confidence, state.most_samples);
    for (unsigned long long& key : state.candidates) key = 0;
  }
  team.sync();
}

}  // namespace warpline::math
