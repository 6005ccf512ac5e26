#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/homography/fit_problem.h"

// Fits a model to many matches: algebraically, and by robust Gauss-Newton steps on the distance in the
// target.

namespace warpline::math {

/// A match adds the rows (a, 0, -u a) and (0, a, -v a) to the Jacobian, so the 9x9 normal equations are four
/// symmetric 3x3 blocks. Eliminating the first two rows of the homography leaves a 3x3 system for the third.
struct NormalEquations {
  static constexpr int kSums = 24;

  Matrix3<double> inverse;
  /// These say how a change in the third row moves the best first and second rows.
  Matrix3<double> to_first;
  Matrix3<double> to_second;
  Matrix3<double> third;

  template <typename V>
  WARPLINE_PORTABLE static void add(V* sums, const Vector3<V>& a, const V& weight, const V& u, const V& v) {
    const Vector3<V> b = {a.x * weight, a.y * weight, a.z * weight};
    const V products[6] = {b.x * a.x, b.x * a.y, b.x * a.z, b.y * a.y, b.y * a.z, b.z * a.z};
    const V squares = u * u + v * v;
    for (int i = 0; i < 6; ++i) {
      sums[i] += products[i];
      sums[6 + i] += products[i] * u;
      sums[12 + i] += products[i] * v;
      sums[18 + i] += products[i] * squares;
    }
  }

  WARPLINE_PORTABLE static Matrix3<double> block_at(const double* s) {
    return {{s[0], s[1], s[2]}, {s[1], s[3], s[4]}, {s[2], s[4], s[5]}};
  }

  /// The sums must have been taken with a = (x, y, 1).
  WARPLINE_PORTABLE static Scatter<double> scatter_of(const double* sums) {
    return Scatter<double>::of(block_at(sums), block_at(sums + 6).w, block_at(sums + 12).w);
  }

  WARPLINE_PORTABLE static NormalEquations of(const double* sums) {
    const auto block = [&](int at) { return block_at(sums + at); };
    const Matrix3<double> inverse = block(0).inverse();
    const Matrix3<double> to_first = inverse * block(6);
    const Matrix3<double> to_second = inverse * block(12);
    return {inverse, to_first, to_second, block(18) - block(6) * to_first - block(12) * to_second};
  }

  /// Scaling the model changes nothing, so `third` is singular along its third row until that is tied down.
  WARPLINE_PORTABLE Matrix3<double> tied_to(const Matrix3<double>& model) const {
    return third + outer(model.w, model.w) * (third.trace() / dot(model.w, model.w));
  }
};

/// Returns the closed form or the direct linear transform of all the matches, with a third row of length 1.
template <typename Team>
WARPLINE_PORTABLE Matrix3<double> algebraic_fit(const Team& team, const Matches<double>& matches,
                                                Model kind) {
  const auto sums =
      team.template sum_matches<NormalEquations::kSums>(matches, [](const auto& m, auto& totals) {
        using V = std::decay_t<decltype(m.x)>;
        NormalEquations::add<V>(totals, {m.x, m.y, V{} + 1}, m.weight, m.u, m.v);
      });
  if (kind != Model::homography) return closed_form_fit(kind, NormalEquations::scatter_of(sums.values));
  const NormalEquations normal = NormalEquations::of(sums.values);
  // High powers of the adjugate have only the eigenvector of the least eigenvalue left in them.
  Matrix3<double> power = normal.third.adjugate();
  for (int i = 0; i < 6; ++i) power = power * power * (1 / power.squared_norm());
  const Vector3<double> row = power.u.x >= greater(power.v.y, power.w.z) ? power.u
                              : power.v.y >= power.w.z                   ? power.v
                                                                         : power.w;
  const Vector3<double> third = row * (1 / std::sqrt(dot(row, row)));
  return {normal.to_first * third, normal.to_second * third, third};
}

/// The loss says which matches count, and how much: all within the cutoff alike, or by Tukey's biweight.
struct Loss {
  double squared_cutoff;
  bool is_smooth;
};

/// Holds the result of one pass over the matches at a model.
struct Linearisation {
  /// The merit is minus the loss, up to a constant.
  double merit;
  /// These are the weighted mean of the squared errors, and the sum of the weights.
  double variance;
  double total_weight;
  Matrix3<double> step;

  template <typename Real, typename Team>
  WARPLINE_PORTABLE static Linearisation at(const Team& team, const Matches<Real>& matches, Model kind,
                                            const Matrix3<double>& model, Loss loss) {
    constexpr int kFirst = NormalEquations::kSums;
    const Matrix3<Real> h = model.as<Real>();
    const auto cutoff = static_cast<Real>(loss.squared_cutoff);
    const Real fade = loss.is_smooth ? 1 / cutoff : 0;
    const auto sums = team.template sum_matches<kFirst + 12>(matches, [&](const auto& m, auto& totals) {
      using V = std::decay_t<decltype(m.x)>;
      const Transfer<V> transfer = Transfer<V>::of(h, m);
      // An outlier's numbers may be infinite, so they are replaced, not weighted by 0.
      const auto counts = (transfer.squared_error < cutoff) & (m.weight > 0);
      const V per_w = counts ? transfer.per_w : V{};
      const V u = counts ? transfer.u : V{};
      const V v = counts ? transfer.v : V{};
      const V error = counts ? transfer.squared_error : V{};
      const V left = counts ? 1 - error * fade : V{};
      const V weight = left * left;
      const Vector3<V> a = {m.x * per_w, m.y * per_w, per_w};
      NormalEquations::add<V>(totals, a, weight, u, v);
      const V across = (m.u - u) * weight;
      const V down = (m.v - v) * weight;
      const V pulls[3] = {across, down, -(u * across + v * down)};
      for (int i = 0; i < 3; ++i) {
        totals[kFirst + 3 * i] += a.x * pulls[i];
        totals[kFirst + 3 * i + 1] += a.y * pulls[i];
        totals[kFirst + 3 * i + 2] += a.z * pulls[i];
      }
      totals[kFirst + 9] += weight * left;
      totals[kFirst + 10] += weight * error;
      totals[kFirst + 11] += weight;
    });
    const auto pull = [&](int i) {
      return Vector3<double>{sums[kFirst + 3 * i], sums[kFirst + 3 * i + 1], sums[kFirst + 3 * i + 2]};
    };
    const double errors = sums[kFirst + 10];
    const double weight = sums[kFirst + 11];
    Linearisation found{loss.is_smooth ? sums[kFirst + 9] : weight * loss.squared_cutoff - errors,
                        errors / weight,
                        weight,
                        {}};
    if (kind != Model::homography) {
      const Matrix3<double> sources = NormalEquations::block_at(sums.values);
      found.step = closed_form_fit(kind, Scatter<double>::of(sources, pull(0) + sources * model.u,
                                                             pull(1) + sources * model.v)) -
                   model;
      return found;
    }
    const NormalEquations normal = NormalEquations::of(sums.values);
    const Vector3<double> third =
        normal.tied_to(model).inverse() *
        (pull(2) + normal.to_first.transposed() * pull(0) + normal.to_second.transposed() * pull(1));
    found.step = {normal.inverse * pull(0) + normal.to_first * third,
                  normal.inverse * pull(1) + normal.to_second * third, third};
    return found;
  }
};

/// Takes up to `passes` steps, halving one that makes things worse. Returns the pass at the final `model`.
template <typename Real, typename Team>
WARPLINE_PORTABLE Linearisation descend(const Team& team, const Matches<Real>& matches, Model kind,
                                        Matrix3<double>& model, Loss loss, int passes, double least_step) {
  Linearisation best{};
  Matrix3<double> trial = model;
  for (int pass = 0; pass < passes; ++pass) {
    const Linearisation found = Linearisation::at(team, matches, kind, trial, loss);
    // At the minimum, rounding alone decides which of two merits is greater.
    if (pass == 0 || found.merit >= best.merit * (1 - 1e-12)) {
      best = found;
      model = trial;
    } else {
      best.step = best.step * 0.5;
    }
    const double size = best.step.squared_norm() / model.squared_norm();
    if (!(size > least_step * least_step && size < 1e6)) break;
    trial = model + best.step;
  }
  return best;
}

}  // namespace warpline::math
