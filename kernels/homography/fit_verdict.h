#pragma once

#include <cmath>

#include "kernels/homography/fit_error.h"
#include "kernels/homography/fit_support.h"

// Makes the last refit, in f64, and decides whether its result can be trusted.

namespace warpline::math {

/// Weighs matches by Tukey's biweight, with a cutoff that follows the noise that is found.
template <typename Team>
WARPLINE_PORTABLE Linearisation refit_robustly(const Team& team, const Matches<double>& matches, Model kind,
                                               Matrix3<double>& model, Loss loss) {
  // The squared cutoff is this many weighted mean squared errors. That is 5 to 6 deviations of each
  // coordinate, where the biweight is about 95% efficient.
  constexpr double kCutoffPerVariance = 18;
  const double widest = loss.squared_cutoff;
  for (int round = 1;; ++round) {
    const Linearisation last =
        descend(team, matches, kind, model, loss, 12,
                loss.is_smooth ? lesser(1e-3 * std::sqrt(loss.squared_cutoff), 1e-5) : 1e-10);
    // The search's f32 leaves a matrix slightly outside its model, and one whole step brings it back.
    if (kind != Model::homography && last.step.squared_norm() < 1e-6) model = model + last.step;
    if (!loss.is_smooth || last.total_weight < 8 || round == 6) return last;
    // Few matches are fitted more closely than their noise, since the model takes up some of them.
    const double next = greater(kCutoffPerVariance * last.variance * last.total_weight /
                                    (last.total_weight - 2 - sample_size_of(kind)),
                                0.25e-6 * widest);
    if (next > 0.7 * loss.squared_cutoff) return last;
    loss.squared_cutoff = next;
  }
}

/// Least squares takes every match, and RANSAC its inliers. The others weigh them.
template <typename Team>
WARPLINE_PORTABLE void refit(const Team& team, const FitProblem& problem, Matrix3<double>& model) {
  using Method = FitSettings::Method;
  const Method method = problem.settings.method;
  const double squared = problem.state().threshold * problem.state().threshold;
  const Matches<double> matches = problem.matches<double>();
  Loss loss{(method == Method::ransac ? 1 : 4) * squared, method != Method::ransac && method != Method::lsq};
  if (method == Method::lsq) {
    loss.squared_cutoff = 1e-20 + 4 * team.template sum<1>(matches.count, [&](int i, double(&sums)[1]) {
      sums[0] += Transfer<double>::of(model, matches.at(i)).squared_error;
    })[0];
  }
  refit_robustly(team, matches, problem.settings.model, model, loss);
}

/// Sets the mask. Returns the number of inliers, the sum of their squared errors, and how many have w < 0.
template <typename Team>
WARPLINE_PORTABLE Sums<3> mark_inliers(const Team& team, const FitProblem& problem,
                                       const Matrix3<double>& model) {
  const Matches<double> matches = problem.matches<double>();
  const double threshold = problem.state().threshold;
  return team.template sum<3>(matches.count, [&](int i, double(&sums)[3]) {
    const Transfer<double> transfer = Transfer<double>::of(model, matches.at(i));
    problem.mask[i] = transfer.squared_error <= threshold * threshold ? 1 : 0;
    if (problem.mask[i] == 0) return;
    sums[0] += 1;
    sums[1] += transfer.squared_error;
    sums[2] += transfer.per_w < 0 ? 1 : 0;
  });
}

/// Returns how often the model takes an outlier's source to within the threshold of the target of some other
/// match. That is at least what evenly spread targets would give, and more where they cluster or repeat. Only
/// inliers may have a weight. Where a pattern repeats, wrong matches go to a neighbour, so it is also counted
/// among the nearby targets alone.
template <typename Team>
WARPLINE_PORTABLE double chance_of_fitting(const Team& team, const Matches<double>& matches,
                                           const Matrix3<double>& model, double threshold, double area) {
  constexpr int kPairs = 1 << 15;
  // This is added to the count of nearby targets, so that one hit among a few says little.
  constexpr double kPseudoCount = 20;
  const double squared = threshold * threshold;
  const int count = matches.count;
  const int partners = lesser(count - 1, greater(kPairs / count, 4));
  const int stride = (count - 1) / partners;
  const auto hits = team.template sum<4>(count, [&](int i, double(&sums)[4]) {
    if (matches.array(4)[i] > 0) return;
    const Transfer<double> to = Transfer<double>::of(model, matches.at(i));
    int found = 0;
    int nearby = 0;
    for (int step = 1; step <= partners; ++step) {
      const int other = i + step * stride - (i + step * stride >= count ? count : 0);
      const double across = matches.array(2)[other] - to.u;
      const double down = matches.array(3)[other] - to.v;
      found += across * across + down * down <= squared ? 1 : 0;
      nearby += across * across + down * down <= 1.5 * to.squared_error ? 1 : 0;
    }
    sums[0] += found;
    sums[1] += partners;
    if (!(to.squared_error > 9 * squared)) return;
    sums[2] += found;
    sums[3] += nearby;
  });
  return greater(greater(hits[0] / hits[1], hits[2] / (hits[3] + kPseudoCount)), kPi * squared / area);
}

/// Returns the number of false alarms of Moisan and Stival (2004), as a logarithm: how many models with this
/// support a table of unrelated matches would be expected to hold.
WARPLINE_PORTABLE double log_false_alarms(double matches, double support, double chance, int sample_size) {
  // This is Stirling's series, since lgamma is not thread-safe everywhere.
  const auto log_factorial = [](double n) {
    return (n + 0.5) * std::log(n + 1) - (n + 1) + 0.9189385 + 1 / (12 * (n + 1));
  };
  const auto log_choose = [&](double n, double k) {
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
  };
  return std::log(greater(matches - sample_size, 1.0)) + log_choose(matches, support) +
         log_choose(support, sample_size) + (support - sample_size) * std::log(chance);
}

/// Normalised points cover about this area.
inline constexpr double kNormalArea = 16;

/// Tells whether chance explains that much support among so many distinct matches, whose targets cover
/// `area`. Only inliers may have a weight.
template <typename Team>
WARPLINE_PORTABLE bool is_chance(const Team& team, const FitProblem& problem, const Matrix3<double>& model,
                                 double distinct, double support, double area) {
  constexpr double kMostFalseAlarms = 0.01;
  const int sample_size = sample_size_of(problem.settings.model);
  const double chance =
      chance_of_fitting(team, problem.matches<double>(), model, problem.state().threshold, area);
  return support < sample_size + 0.5 || !(log_false_alarms(greater(distinct, support), support, chance,
                                                           sample_size) < std::log(kMostFalseAlarms));
}

/// Returns the ratio of the model's greatest to its least stretch at a point, plus its inverse.
WARPLINE_PORTABLE double flattening_at(const Matrix3<double>& h, double x, double y) {
  const Transfer<double> to = Transfer<double>::of(h, {x, y, 0, 0, 0});
  const Vector3<double> first = h.u - h.w * to.u;
  const Vector3<double> second = h.v - h.w * to.v;
  return (first.x * first.x + first.y * first.y + second.x * second.x + second.y * second.y) /
         std::fabs(first.x * second.y - first.y * second.x);
}

/// Returns the model in the given coordinates, with h33 = 1 unless that is near 0 beside w at `inside`, a
/// normalised point.
WARPLINE_PORTABLE Matrix3<double> denormalised(const Matrix3<double>& model, const PointNormalisation& from,
                                               const PointNormalisation& to, const Moments& inside) {
  const Matrix3<double> h = to.restore() * model * from.normalise();
  const double w = dot(model.w, {inside.x, inside.y, 1.0});
  const double typical =
      std::sqrt(w * w + model.w.x * model.w.x * inside.xx + model.w.y * model.w.y * inside.yy);
  if (std::fabs(h.w.z) <= 1e-5 * typical) return h * (std::copysign(1.0, w) / std::sqrt(h.squared_norm()));
  Matrix3<double> scaled = h * (1 / h.w.z);
  scaled.w.z = 1;
  return scaled;
}

/// Refits `model`, which is the best of the search, and gives the verdict on it.
template <typename Team>
WARPLINE_PORTABLE FitResult judge(const Team& team, const FitProblem& problem, Matrix3<double>& model) {
  constexpr double kMostFlattening = 100;
  constexpr double kMostBehind = 0.05;
  const FitState& state = problem.state();
  FitResult result{};
  result.verdict = state.verdict;
  if (state.verdict != Verdict::reliable) return result;
  const Model kind = problem.settings.model;
  const int sample_size = sample_size_of(kind);
  // The other models are fixed by points on a line.
  const bool needs_area = kind >= Model::affine;
  const Matches<double> matches = problem.matches<double>();
  const double threshold = state.threshold;
  const double tolerances[2] = {problem.settings.threshold * state.from.scale, threshold};
  const double distinct = team.template sum<1>(
      matches.count, [&](int i, double(&sums)[1]) { sums[0] += matches.array(4)[i]; })[0];
  Moments spreads[2];
  bool all_in_line = false;
  for (int side = 0; side < 2; ++side)
    all_in_line |=
        are_collinear(team, matches, side, state.best_score > 0 ? 0 : 1, tolerances[side], spreads[side]) &&
        needs_area;
  const Moments all_targets = spreads[1];
  result.verdict = all_in_line ? Verdict::collinear : Verdict::no_model;
  if (!(state.best_score > 0)) return result;

  refit(team, problem, model);
  const Sums<3> fits = mark_inliers(team, problem, model);
  const double support =
      weigh_distinct(team, problem, threshold, [&](int i) { return problem.mask[i] != 0; });
  result.inliers = static_cast<std::int64_t>(fits[0]);
  result.support = static_cast<std::int64_t>(std::floor(support + 0.5));
  result.rms = std::sqrt(fits[1] / fits[0]) / state.to.scale;
  if (result.support < sample_size) return result;

  // Beside a line of inliers, the search can always take in a few outliers.
  const bool all_fit = result.inliers == matches.count;
  const int strays =
      all_fit ? sample_size - 3
              : static_cast<int>(lesser<std::int64_t>(greater<std::int64_t>(result.support / 2 - 2, 1), 4));
  bool in_line = false;
  for (int side = 0; side < 2; ++side)
    in_line |= are_collinear(team, matches, side, needs_area ? strays : 0, tolerances[side], spreads[side],
                             !all_fit) &&
               needs_area;
  // Wild targets must neither swell the area beyond that of a normalised table, nor cancel it.
  const double area = greater(lesser(all_targets.area(), kNormalArea), spreads[1].area());
  // The model must tell more of the targets than their mean does, in every direction that it needs.
  const double spare = 2 * fits[0] - freedom_of(kind);
  const double breadth = needs_area ? spreads[1].determinant() / spreads[1].along() : spreads[1].along();
  const bool is_lost_in_noise = spare > 0 && !(breadth > 6 * fits[1] / spare);
  // More matches than the model needs, if they all fit, are proof enough of a map that looks odd.
  const bool is_proved = all_fit && result.support > sample_size;
  // Matches that are just enough show no error of their own, so the threshold stands in for three deviations.
  const double least_error = result.support > sample_size ? 0 : threshold / 3;
  const double cutoff = 1.001 * threshold;
  const PredictionVariance prediction =
      all_fit ? PredictionVariance::of(team, matches, kind, model, cutoff, least_error)
              : PredictionVariance::without_lone_matches(team, matches, kind, model, cutoff, least_error);
  result.error = error_over_box(team, matches, model, prediction) / state.to.scale;
  result.matrix = denormalised(model, state.from, state.to, spreads[0]);
  result.verdict = in_line && (all_fit || all_in_line)                                    ? Verdict::collinear
                   : !all_fit && is_chance(team, problem, model, distinct, support, area) ? Verdict::chance
                   : in_line                                                    ? Verdict::inliers_collinear
                   : is_lost_in_noise                                           ? Verdict::lost_in_noise
                   : is_proved                                                  ? Verdict::reliable
                   : lesser(fits[2], fits[0] - fits[2]) > kMostBehind * fits[0] ? Verdict::folded
                   : !(flattening_at(model, spreads[0].x, spreads[0].y) < kMostFlattening)
                       ? Verdict::flattened
                   : problem.settings.stands_alone &&
                           (prediction.weight < sample_size - 0.5 ||
                            is_extrapolated(team, problem, model, prediction, spreads[0].x, spreads[0].y))
                       ? Verdict::extrapolated
                       : Verdict::reliable;
  return result;
}

/// Stores the result and the mask, which is all 0 unless the fit is reliable.
template <typename Team>
WARPLINE_PORTABLE void finish_fit(const Team& team, const FitProblem& problem) {
  Matrix3<double> model = problem.state().best;
  const FitResult result = judge(team, problem, model);
  if (result.verdict != Verdict::reliable) team.for_each(problem.count, [&](int i) { problem.mask[i] = 0; });
  team.sync();
  if (team.is_leader()) {
    *problem.result = result;
    problem.state().best = model;
  }
  team.sync();
}

}  // namespace warpline::math
