#pragma once

#include "kernels/homography/fit_refine.h"

namespace warpline::math {

/// An error that is normal and alike along both axes has a mean of this much of its root mean square.
inline constexpr double kMeanPerRms = 0.886;

/// The prediction variance says how far from the truth a fitted model may put a point, given the errors and
/// the spread of its matches. It grows quickly beyond the area that they cover.
struct PredictionVariance {
  Model kind;
  /// A homography has its normal equations here, with the block `third` inverted. The others have `scatter`.
  NormalEquations normal;
  Scatter<double> scatter;
  /// This is the variance of one match's error along each axis.
  double variance;
  /// This is the total weight of the matches that were used.
  double weight;

  /// Estimates it from the matches within the cutoff. Their errors count as `least_error` at least, since
  /// copies of the same pixels fit exactly, and so do matches that are just enough to fix the model.
  template <typename Team>
  WARPLINE_PORTABLE static PredictionVariance of(const Team& team, const Matches<double>& matches, Model kind,
                                                 const Matrix3<double>& model, double cutoff,
                                                 double least_error) {
    return of_some(team, matches, kind, model, cutoff, least_error,
                   [](const Match<double>&) { return true; });
  }

  /// Does as `of`, but leaves out the matches of high leverage, which lie so far from the rest that the model
  /// follows them, right or wrong.
  template <typename Team>
  WARPLINE_PORTABLE static PredictionVariance without_lone_matches(const Team& team,
                                                                   const Matches<double>& matches, Model kind,
                                                                   const Matrix3<double>& model,
                                                                   double cutoff, double least_error) {
    const PredictionVariance all = of(team, matches, kind, model, cutoff, least_error);
    // The leverages add up to the model's freedom, and that of a match which alone decides where it lands
    // is 2.
    const double most_leverage = lesser(greater(0.6, 3 * freedom_of(kind) / all.weight), 1.95);
    return of_some(team, matches, kind, model, cutoff, least_error, [&](const Match<double>& m) {
      return m.weight * all.leverage_at(model, m.x, m.y) < most_leverage;
    });
  }

  /// Returns the expected squared error where the model puts (x, y).
  WARPLINE_PORTABLE double at(const Matrix3<double>& model, double x, double y) const {
    return variance * leverage_at(model, x, y);
  }

 private:
  WARPLINE_PORTABLE double leverage_at(const Matrix3<double>& model, double x, double y) const {
    if (kind != Model::homography) {
      return visit_closed_form(kind, [&](auto form) {
        return decltype(form)::leverage(scatter, x - scatter.mean.x, y - scatter.mean.y) / weight;
      });
    }
    const Transfer<double> to = Transfer<double>::of(model, {x, y, 0, 0, 0});
    const Vector3<double> a = Vector3<double>{x, y, 1} * to.per_w;
    const Vector3<double> across = normal.to_first.transposed() * a - a * to.u;
    const Vector3<double> down = normal.to_second.transposed() * a - a * to.v;
    return std::fabs(2 * dot(a, normal.inverse * a) + dot(across, normal.third * across) +
                     dot(down, normal.third * down));
  }

  template <typename Team, typename Counts>
  WARPLINE_PORTABLE static PredictionVariance of_some(const Team& team, const Matches<double>& matches,
                                                      Model kind, const Matrix3<double>& model, double cutoff,
                                                      double least_error, Counts counts) {
    constexpr int kFirst = NormalEquations::kSums;
    const auto sums = team.template sum<kFirst + 2>(matches.count, [&](int i, double(&totals)[kFirst + 2]) {
      const Match<double> m = matches.at(i);
      if (!(m.weight > 0)) return;
      const Transfer<double> at = Transfer<double>::of(model, m);
      if (!(at.squared_error < cutoff * cutoff && counts(m))) return;
      NormalEquations::add<double>(totals, Vector3<double>{m.x, m.y, 1} * at.per_w, m.weight, at.u, at.v);
      totals[kFirst] += m.weight * at.squared_error;
      totals[kFirst + 1] += m.weight;
    });
    const double weight = sums[kFirst + 1];
    PredictionVariance found{
        kind,
        {},
        {},
        greater(sums[kFirst] / greater(2 * weight - freedom_of(kind), 2.0), least_error * least_error),
        weight};
    if (kind == Model::homography) {
      found.normal = NormalEquations::of(sums.values);
      found.normal.third = found.normal.tied_to(model).inverse();
    } else {
      found.scatter = NormalEquations::scatter_of(sums.values);
    }
    return found;
  }
};

}  // namespace warpline::math
