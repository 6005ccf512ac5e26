#include "ops/align/line_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/homography/prediction_variance.h"

namespace warpline {
namespace {

constexpr int kMostFreedom = 8;
using Parameters = std::array<double, kMostFreedom>;

/// Returns how each parameter moves the point (x, y) along `normal`. Each model has the first few parameters:
/// a shift, a turn, a zoom, two shears and a tilt.
Parameters motions_at(double x, double y, Point normal) {
  const double outward = normal.x * x + normal.y * y;
  return {normal.x,
          normal.y,
          normal.y * x - normal.x * y,
          outward,
          normal.x * x - normal.y * y,
          normal.x * y + normal.y * x,
          -x * outward,
          -y * outward};
}

Matrix motion_by(const Parameters& p) {
  const double cosine = std::cos(p[2]) * (1 + p[3]);
  const double sine = std::sin(p[2]) * (1 + p[3]);
  return {{cosine + p[4], p[5] - sine, p[0]}, {p[5] + sine, cosine - p[4], p[1]}, {p[6], p[7], 1}};
}

/// The lower triangle of the normal equations, and after `factor` that of their Cholesky factor.
struct Cholesky {
  int size;
  std::array<Parameters, kMostFreedom> rows{};

  bool factor() {
    for (int i = 0; i < size; ++i) {
      const double whole = rows[i][i];
      for (int j = 0; j <= i; ++j) {
        for (int k = 0; k < j; ++k) rows[i][j] -= rows[i][k] * rows[j][k];
        if (j == i && !(rows[i][i] > 1e-11 * whole)) return false;
        rows[i][j] = j < i ? rows[i][j] / rows[j][j] : std::sqrt(rows[i][i]);
      }
    }
    return true;
  }

  Parameters solve(const Parameters& right) const {
    Parameters p{};
    for (int i = 0; i < size; ++i) {
      p[i] = right[i];
      for (int k = 0; k < i; ++k) p[i] -= rows[i][k] * p[k];
      p[i] /= rows[i][i];
    }
    for (int i = size - 1; i >= 0; --i) {
      for (int k = i + 1; k < size; ++k) p[i] -= rows[k][i] * p[k];
      p[i] /= rows[i][i];
    }
    return p;
  }
};

double residual_of(const LineMatch& match, const Matrix& matrix) {
  const Point at = mapped(matrix, match.from);
  return (match.to.x - at.x) * match.normal.x + (match.to.y - at.y) * match.normal.y;
}

class LineFitter {
 public:
  struct Solution {
    Model model;
    Matrix matrix;
    Cholesky normal;
    /// This is the weighted sum of the squared residuals.
    double misfit;
  };

  LineFitter(std::span<const LineMatch> matches, Size reference)
      : matches_(matches),
        shares_(matches.size(), 1),
        frame_{static_cast<double>(reference.width) / 2, static_cast<double>(reference.height) / 2,
               2 / static_cast<double>(std::max(reference.width, reference.height))} {}

  /// Gives each match a share by Tukey's biweight of its residual, with a cutoff that follows their median.
  void reweigh(const Matrix& matrix) {
    constexpr double kSquaredCutoff = 5 * 5;
    constexpr double kMedianOfSquares = 0.455;
    std::vector<double> squares(matches_.size());
    for (std::size_t i = 0; i < squares.size(); ++i) {
      const double residual = residual_of(matches_[i], matrix);
      shares_[i] = squares[i] = std::isfinite(residual) ? residual * residual * matches_[i].weight : HUGE_VAL;
    }
    std::ranges::nth_element(squares, squares.begin() + std::ssize(squares) / 2);
    const double cutoff = kSquaredCutoff * std::max(squares[squares.size() / 2] / kMedianOfSquares, 1.0);
    for (double& share : shares_) share = share < cutoff ? (1 - share / cutoff) * (1 - share / cutoff) : 0;
  }

  double count() const { return std::reduce(shares_.begin(), shares_.end()); }

  /// Takes one Gauss-Newton step from a matrix of the model.
  std::optional<Solution> step(Model model, const Matrix& from) const {
    Solution found{model, from, {math::freedom_of(model)}, 0};
    Parameters pulls{};
    for (std::size_t n = 0; n < matches_.size(); ++n) {
      if (shares_[n] == 0) continue;
      const double weight = shares_[n] * matches_[n].weight;
      const double residual = residual_of(matches_[n], from);
      const Parameters motions = motions_in_frame(matches_[n].to, matches_[n].normal);
      found.misfit += weight * residual * residual;
      for (int i = 0; i < found.normal.size; ++i) {
        pulls[i] += weight * residual * motions[i];
        for (int j = 0; j < kMostFreedom; ++j) found.normal.rows[i][j] += weight * motions[i] * motions[j];
      }
    }
    if (!found.normal.factor()) return std::nullopt;
    Parameters change = found.normal.solve(pulls);
    for (int i = 0; i < found.normal.size; ++i) {
      found.misfit -= change[i] * pulls[i];
      change[i] *= frame_.scale;
    }
    found.matrix = frame_.restore() * motion_by(change) * frame_.normalise() * from;
    if (model == Model::translation) found.matrix = translation(found.matrix.u.z, found.matrix.v.z);
    return std::isfinite(found.matrix.squared_norm() + found.misfit) ? std::optional(found) : std::nullopt;
  }

  /// Returns the matrix of the model that is nearest to `matrix` at the matches.
  Matrix nearest(Model model, const Matrix& matrix) const {
    if (model == Model::homography) return matrix;
    Point middle;
    const double share = 1 / static_cast<double>(matches_.size());
    for (const LineMatch& match : matches_)
      middle = {middle.x + match.from.x * share, middle.y + match.from.y * share};
    math::Match<double> around[4];
    for (int i = 0; i < 4; ++i) {
      const Point from{middle.x + (i % 2 == 0 ? -1 : 1), middle.y + (i < 2 ? -1 : 1)};
      around[i] = {from.x, from.y, mapped(matrix, from).x, mapped(matrix, from).y, 1};
    }
    return math::closed_form_fit(model, math::Scatter<double>::of(around));
  }

  /// Returns the root mean square error at the worst corner, if the weights are right.
  double deviation(const Solution& solution, const Overlap& overlap) const {
    double worst = overlap.corners().empty() ? HUGE_VAL : 0;
    for (const Point& corner : overlap.corners()) {
      double variance = 0;
      for (const Point axis : {Point{1, 0}, Point{0, 1}}) {
        const Parameters motions = motions_in_frame(corner, axis);
        const Parameters solved = solution.normal.solve(motions);
        variance = std::inner_product(motions.begin(), motions.end(), solved.begin(), variance);
      }
      worst = std::max(worst, variance);
    }
    return std::sqrt(worst);
  }

  /// Returns the jackknife's estimate of the error at the worst corner, leaving out one block of the overlap
  /// at a time. Unlike `deviation`, it sees errors that neighbouring matches share, as they do where only one
  /// picture is in focus.
  double jackknife(const Solution& solution, const Overlap& overlap) const {
    constexpr int kBlocks = 4;
    if (overlap.corners().empty()) return HUGE_VAL;
    const Box bounds = overlap.bounds();
    const auto block_of = [](double at, std::int64_t first, std::int64_t length) {
      const double share = (at - static_cast<double>(first)) / static_cast<double>(length);
      return static_cast<int>(std::clamp(share * kBlocks, 0.0, kBlocks - 1.0));
    };
    std::vector<int> blocks;
    blocks.reserve(matches_.size());
    for (const LineMatch& match : matches_)
      blocks.push_back(block_of(match.to.y, bounds.top, bounds.size.height) * kBlocks +
                       block_of(match.to.x, bounds.left, bounds.size.width));
    double squares = 0;
    for (int block = 0; block < kBlocks * kBlocks; ++block) {
      LineFitter rest = *this;
      for (std::size_t n = 0; n < matches_.size(); ++n) {
        if (blocks[n] == block) rest.shares_[n] = 0;
      }
      const std::optional<Solution> without = rest.step(solution.model, solution.matrix);
      squares += without ? std::pow(overlap.distance_to(without->matrix), 2) : HUGE_VAL;
    }
    return std::sqrt(squares);
  }

 private:
  Parameters motions_in_frame(Point at, Point normal) const {
    return motions_at((at.x - frame_.x) * frame_.scale, (at.y - frame_.y) * frame_.scale, normal);
  }

  std::span<const LineMatch> matches_;
  std::vector<double> shares_;
  math::PointNormalisation frame_;
};

/// Fits the richest model that there are enough matches for, and leaves the outliers with no share.
std::optional<LineFitter::Solution> robust_fit(LineFitter& fitter, const Matrix& start, int matches) {
  constexpr int kRounds = 4;
  for (int number = static_cast<int>(Model::homography); number >= 0; --number) {
    const auto model = static_cast<Model>(number);
    if (2 * math::freedom_of(model) > matches) continue;
    std::optional<LineFitter::Solution> found;
    Matrix matrix = fitter.nearest(model, start);
    for (int round = 0; round < kRounds; ++round) {
      fitter.reweigh(round == 0 ? start : matrix);
      if (!(found = fitter.step(model, matrix))) break;
      matrix = found->matrix;
    }
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<LineFit> fit_lines(std::span<const LineMatch> matches, const Matrix& start,
                                 const LineFitScope& scope) {
  // A parameter must lower the misfit by this many variances, which chance does for one in fifty.
  constexpr double kCostOfParameter = 5.5;
  // The weights count as this many matches in estimating the variance, since a few may fit well by luck.
  constexpr double kTrustInWeights = 4;
  constexpr double kShareOfTilt = 0.5;
  constexpr double kShareOfExcess = 0.6;
  // The jackknife overstates the error where one block holds most of what fixes a corner.
  constexpr double kShareOfJackknife = 0.75;
  LineFitter fitter(matches, scope.reference);
  const auto richest = robust_fit(fitter, start, static_cast<int>(matches.size()));
  if (!richest || (scope.model && *scope.model > richest->model)) return std::nullopt;
  // The biweight hides about a fifth of the variance of good matches.
  const double variance = (1.2 * std::max(richest->misfit, 0.0) + kTrustInWeights) /
                          (std::max(fitter.count() - richest->normal.size, 0.0) + kTrustInWeights);
  std::vector<LineFitter::Solution> solutions;
  for (int number = 0; number < static_cast<int>(richest->model); ++number) {
    const auto model = static_cast<Model>(number);
    const auto near = fitter.step(model, fitter.nearest(model, richest->matrix));
    const auto found = near && model == Model::rigid ? fitter.step(model, near->matrix) : near;
    if (!found) return std::nullopt;
    solutions.push_back(*found);
  }
  solutions.push_back(*richest);
  const auto cost_of = [&](const LineFitter::Solution& solution) {
    return solution.misfit + kCostOfParameter * variance * solution.normal.size;
  };
  const LineFitter::Solution& best = *std::ranges::min_element(solutions, {}, cost_of);
  const LineFitter::Solution& chosen = scope.model ? solutions[static_cast<int>(*scope.model)] : best;

  const Overlap overlap = scope.overlap(chosen.matrix);
  const auto error_of = [&](const LineFitter::Solution& solution) {
    return math::kMeanPerRms * std::sqrt(variance) * fitter.deviation(solution, overlap);
  };
  // A model that was asked for may be too simple, and then its distance from the best one counts.
  const double error =
      std::hypot(error_of(chosen), best.model > chosen.model ? overlap.distance_to(best.matrix) : 0);
  if (scope.model) return LineFit{chosen.model, chosen.matrix, error, error};
  // Where a zoom or a shear would show and does not, a tilt is unlikely too, and so counts for less.
  const auto doubt_of = [&](Model model) {
    const auto number = static_cast<std::size_t>(model);
    return number < solutions.size() ? error_of(solutions[number]) : HUGE_VAL;
  };
  const double of_tilt = doubt_of(Model::homography);
  // A tilt that is too faint to be chosen may still move a far corner by more than noise would.
  const double to_tilted = std::isfinite(of_tilt) ? overlap.distance_to(richest->matrix) : 0;
  const double conflict =
      kShareOfExcess * std::sqrt(std::max(to_tilted * to_tilted - 2 * of_tilt * of_tilt, 0.0));
  if (chosen.model >= Model::affine) {
    const double of_parts = kShareOfJackknife * fitter.jackknife(chosen, overlap);
    return LineFit{chosen.model, chosen.matrix, std::max(error, of_parts), of_tilt, conflict};
  }
  return LineFit{chosen.model, chosen.matrix, error,
                 std::max(doubt_of(Model::affine), std::isfinite(of_tilt) ? kShareOfTilt * of_tilt : 0),
                 conflict};
}

}  // namespace warpline
