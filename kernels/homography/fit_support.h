#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/homography/fit_problem.h"

// Measures how many distinct points a set of matches has, and how they are spread.

namespace warpline::math {

/// Gives each chosen match the weight 1 / (the most chosen matches that share one of its points), and the
/// others 0. Sources must be equal to count as one, and targets must share a cell of about the threshold's
/// size. Returns the sum of the weights.
template <typename Team, typename IsChosen>
WARPLINE_PORTABLE double weigh_distinct(const Team& team, const FitProblem& problem, double threshold,
                                        IsChosen is_chosen) {
  const Matches<double> matches = problem.matches<double>();
  const int slots = problem.table_slots();
  int* tables = problem.tables();
  // Normalised points spread over about 1, and a cell must be small beside that whatever their unit.
  const double per_cell = 1 / lesser(threshold, 0.02);
  const auto key_of = [&](int i, int side) {
    const auto bits = [&](int axis) {
      const double value = matches.array(2 * side + axis)[i];
      return with_same_bits<std::uint64_t>((side == 0 ? value : std::floor(value * per_cell)) + 0.0);
    };
    return splitmix64(splitmix64(bits(0)) ^ bits(1));
  };
  // A slot's owner is 1 + the index of the first match to come there.
  const auto counter_of = [&](int i, int side) {
    int* owners = tables + 2 * side * slots;
    const std::uint64_t key = key_of(i, side);
    for (auto slot = static_cast<int>((key >> 32U) * static_cast<unsigned>(slots) >> 32U);;
         slot = slot + 1 == slots ? 0 : slot + 1) {
      const int owner = team.claim(owners + slot, i + 1);
      if (owner == 0 || owner == i + 1 || key_of(owner - 1, side) == key) return owners + slots + slot;
    }
  };
  team.for_each(4 * slots, [&](int i) { tables[i] = 0; });
  team.for_each(matches.count, [&](int i) {
    if (!is_chosen(i)) return;
    team.increment(counter_of(i, 0));
    team.increment(counter_of(i, 1));
  });
  return team.template sum<1>(matches.count, [&](int i, double(&sums)[1]) {
    sums[0] += matches.array(4)[i] = is_chosen(i) ? 1.0 / greater(*counter_of(i, 0), *counter_of(i, 1)) : 0.0;
  })[0];
}

/// Holds the mean and covariance of the weighted sources (side 0) or targets (side 1).
struct Moments {
  double x;
  double y;
  double xx;
  double xy;
  double yy;

  WARPLINE_PORTABLE double determinant() const { return xx * yy - xy * xy; }
  WARPLINE_PORTABLE double along() const {
    return (xx + yy) / 2 + std::sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
  }
  /// Returns the area of a rectangle that has these moments when it is evenly filled.
  WARPLINE_PORTABLE double area() const { return 12 * std::sqrt(greater(determinant(), 0.0)); }
  /// Returns the squared Mahalanobis distance of a point, times the determinant.
  WARPLINE_PORTABLE double scaled_mahalanobis(double px, double py) const {
    return yy * (px - x) * (px - x) - 2 * xy * (px - x) * (py - y) + xx * (py - y) * (py - y);
  }
};

/// Tells whether the weighted points of one side lie on a line, or if `or_clustered` in a small part of their
/// span, but for up to `strays` of them, which do not pin a homography down. `tolerance` is normalised.
/// `spread` is set to the moments of all the points.
template <typename Team>
WARPLINE_PORTABLE bool are_collinear(const Team& team, const Matches<double>& matches, int side, int strays,
                                     double tolerance, Moments& spread, bool or_clustered = false) {
  constexpr int kMostStrays = 4;
  constexpr double kThinnest = 0.02;
  const double* xs = matches.array(2 * side);
  const double* ys = matches.array(2 * side + 1);
  int dropped[kMostStrays] = {};
  for (int count = 0;; ++count) {
    const auto weight_of = [&](int i) {
      bool is_kept = true;
      for (int j = 0; j < kMostStrays; ++j)
        is_kept &= j >= count || xs[i] != xs[dropped[j]] || ys[i] != ys[dropped[j]];
      return is_kept ? matches.array(4)[i] : 0.0;
    };
    const auto s = team.template sum<6>(matches.count, [&](int i, double(&sums)[6]) {
      const double terms[6] = {1, xs[i], ys[i], xs[i] * xs[i], xs[i] * ys[i], ys[i] * ys[i]};
      const double weight = weight_of(i);
      for (int j = 0; j < 6; ++j) sums[j] += weight * terms[j];
    });
    const double x = s[1] / s[0];
    const double y = s[2] / s[0];
    const Moments kept{x, y, s[3] / s[0] - x * x, s[4] / s[0] - x * y, s[5] / s[0] - y * y};
    if (count == 0) spread = kept;
    const double across = kept.determinant() / kept.along();
    const double thin = lesser(tolerance * tolerance, kThinnest * kThinnest * kept.along());
    if (!(across > thin) || (or_clustered && kept.along() < 0.01 * spread.along())) return true;
    if (count >= lesser(strays, kMostStrays)) return false;
    const double per_determinant = 1 / kept.determinant();
    const int farthest = team.arg_max(matches.count, [&](int i) {
      return static_cast<float>(kept.scaled_mahalanobis(xs[i], ys[i]) * per_determinant) *
             (weight_of(i) > 0 ? 1.0F : 0.0F);
    });
    // Strays no farther out than that hold under half of the variance in any direction.
    if (2 * kMostStrays * kept.scaled_mahalanobis(xs[farthest], ys[farthest]) * per_determinant < s[0] &&
        across > 3 * thin)
      return false;
    for (int j = 0; j < kMostStrays; ++j) dropped[j] = j == count ? farthest : dropped[j];
  }
}

}  // namespace warpline::math
