#pragma once

#include "kernels/homography/fit_refine.h"

namespace warpline::math {

/// The prediction variance says how far from the truth a fitted model may put a point, given the errors and
/// the spread of its matches. It grows quickly beyond the area that they cover.
struct PredictionVariance {
  /// These are the fit's normal equations, with the block `third` inverted.
  NormalEquations normal;
  /// This is the variance of one match's error along each axis.
  double variance;
  /// This is the total weight of the matches that were used.
  double weight;

  /// Estimates it from the matches within the cutoff. Their errors count as `least_error` at least, since
  /// copies of the same pixels fit exactly.
  template <typename Team>
  WARPLINE_PORTABLE static PredictionVariance of(const Team& team, const Matches<double>& matches,
                                                 const Matrix3<double>& model, double cutoff,
                                                 double least_error) {
    return of_some(team, matches, model, cutoff, least_error, [](const Match<double>&) { return true; });
  }

  /// Does as `of`, but leaves out the matches of high leverage, which lie so far from the rest that the model
  /// follows them, right or wrong.
  template <typename Team>
  WARPLINE_PORTABLE static PredictionVariance without_lone_matches(const Team& team,
                                                                   const Matches<double>& matches,
                                                                   const Matrix3<double>& model,
                                                                   double cutoff, double least_error) {
    const PredictionVariance all = of(team, matches, model, cutoff, least_error);
    // The leverages add up to 8, and that of a match which alone decides where it lands is 2.
    const double most_leverage = greater(0.6, 3 * 8 / all.weight);
    return of_some(team, matches, model, cutoff, least_error, [&](const Match<double>& m) {
      return all.at(model, m.x, m.y) < most_leverage * all.variance;
    });
  }

  /// Returns the expected squared error where the model puts (x, y).
  WARPLINE_PORTABLE double at(const Matrix3<double>& model, double x, double y) const {
    const Transfer<double> to = Transfer<double>::of(model, {x, y, 0, 0, 0});
    const Vector3<double> a = Vector3<double>{x, y, 1} * to.per_w;
    const Vector3<double> across = normal.to_first.transposed() * a - a * to.u;
    const Vector3<double> down = normal.to_second.transposed() * a - a * to.v;
    return variance * (2 * dot(a, normal.inverse * a) + dot(across, normal.third * across) +
                       dot(down, normal.third * down));
  }

 private:
  template <typename Team, typename Counts>
  WARPLINE_PORTABLE static PredictionVariance of_some(const Team& team, const Matches<double>& matches,
                                                      const Matrix3<double>& model, double cutoff,
                                                      double least_error, Counts counts) {
    constexpr int kFirst = NormalEquations::kSums;
    const auto sums = team.template sum<kFirst + 2>(matches.count, [&](int i, double(&totals)[kFirst + 2]) {
      const Match<double> m = matches.at(i);
      const Transfer<double> at = Transfer<double>::of(model, m);
      if (!(m.weight > 0 && at.squared_error < cutoff * cutoff && counts(m))) return;
      NormalEquations::add<double>(totals, Vector3<double>{m.x, m.y, 1} * at.per_w, m.weight, at.u, at.v);
      totals[kFirst] += m.weight * at.squared_error;
      totals[kFirst + 1] += m.weight;
    });
    NormalEquations normal = NormalEquations::of(sums.values);
    normal.third = normal.tied_to(model).inverse();
    return {normal,
            greater(sums[kFirst] / (2 * greater(sums[kFirst + 1] - 4, 1.0)), least_error * least_error),
            sums[kFirst + 1]};
  }
};

}  // namespace warpline::math
