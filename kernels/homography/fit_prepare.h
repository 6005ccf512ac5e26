#pragma once

#include <cmath>

#include "kernels/homography/fit_refine.h"
#include "kernels/homography/fit_support.h"

namespace warpline::math {

/// Returns Hartley's normalisation of every fourth pair of numbers from `points` on. Wild points are left out
/// of it, or they would leave the others too few digits in f32.
template <typename Team>
WARPLINE_PORTABLE PointNormalisation normalisation_of(const Team& team, const double* points, int count) {
  constexpr double kWildDistance = 8;
  PointNormalisation normalisation{points[0], points[1], 0};
  for (int round = 0, counted = -1; round < 8; ++round) {
    const auto distance_of = [&](int i, const PointNormalisation& from) {
      return std::fabs(points[4 * i] - from.x) + std::fabs(points[4 * i + 1] - from.y);
    };
    const auto is_typical = [&](int i) {
      return distance_of(i, normalisation) * normalisation.scale < kWildDistance;
    };
    const auto sums = team.template sum<3>(count, [&](int i, double(&totals)[3]) {
      if (!is_typical(i)) return;
      totals[0] += 1;
      totals[1] += points[4 * i];
      totals[2] += points[4 * i + 1];
    });
    if (static_cast<int>(sums[0]) == counted || sums[0] < lesser(count, 4)) break;
    counted = static_cast<int>(sums[0]);
    const PointNormalisation center{sums[1] / counted, sums[2] / counted, 0};
    const double distances = team.template sum<1>(count, [&](int i, double(&totals)[1]) {
      totals[0] += is_typical(i) ? distance_of(i, center) : 0;
    })[0];
    if (!(distances > 0)) break;
    normalisation = {center.x, center.y, counted / distances};
  }
  if (!(normalisation.scale > 0 && normalisation.scale < 1e300)) normalisation.scale = 1;
  return normalisation;
}

/// Normalises and weighs the matches, and starts the state. A table that fits as a whole needs no search.
template <typename Team>
WARPLINE_PORTABLE void prepare_fit(const Team& team, const FitProblem& problem) {
  // Beyond this a point is an outlier anyway, and its squares must not overflow in f32.
  constexpr double kFarthest = 1e9;
  FitState state{};
  const bool is_finite = team.template sum<1>(4 * problem.count, [&](int i, double(&totals)[1]) {
    totals[0] += problem.given[i] * 0;
  })[0] == 0;
  state.verdict = is_finite ? Verdict::too_few : Verdict::not_finite;
  state.method = problem.settings.method;
  state.most_samples = problem.settings.most_samples;
  const Model model = problem.settings.model;
  if (is_finite && problem.count >= sample_size_of(model)) {
    state.from = normalisation_of(team, problem.given, problem.count);
    state.to = normalisation_of(team, problem.given + 2, problem.count);
    // These models keep lengths, so both sides get one scale. A power of two changes no digit.
    if (model <= Model::rigid)
      state.from.scale = state.to.scale = std::exp2(std::rint(std::log2(state.to.scale)));
    const PointNormalisation from = state.from;
    const PointNormalisation to = state.to;
    const double threshold = state.threshold = lesser(problem.settings.threshold * to.scale, kFarthest / 1e3);
    const Matches<double> matches = problem.matches<double>();
    team.for_each(matches.padded(), [&](int i) {
      const auto normalised = [&](int column, double center, double scale) {
        return i < problem.count
                   ? lesser(greater((problem.given[4 * i + column] - center) * scale, -kFarthest), kFarthest)
                   : 0;
      };
      matches.set(i, {normalised(0, from.x, from.scale), normalised(1, from.y, from.scale),
                      normalised(2, to.x, to.scale), normalised(3, to.y, to.scale), 0});
    });
    const double distinct = weigh_distinct(team, problem, threshold, [](int /*i*/) { return true; });
    team.for_each(matches.padded(), [&](int i) { problem.matches<float>().set(i, matches.at(i)); });
    state.verdict = distinct < sample_size_of(model) - 0.5 ? Verdict::too_few_distinct : Verdict::reliable;

    const Matrix3<double> whole = algebraic_fit(team, matches, model);
    const double misfits = team.template sum_matches<1>(matches, [&](const auto& m, auto& totals) {
      using V = std::decay_t<decltype(m.x)>;
      totals[0] += Transfer<V>::of(whole, m).squared_error <= threshold * threshold ? V{} : m.weight;
    })[0];
    if ((misfits == 0 || problem.settings.method == FitSettings::Method::lsq) &&
        std::isfinite(whole.squared_norm())) {
      state.best = whole;
      state.best_score = distinct;
    } else if (state.verdict == Verdict::reliable && problem.settings.method != FitSettings::Method::lsq) {
      state.needed_samples = problem.settings.most_samples;
    }
  }
  if (team.is_leader()) problem.state() = state;
  team.sync();
}

}  // namespace warpline::math
