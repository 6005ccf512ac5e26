#include "ops/align/stars/star_triangles.h"

#include <algorithm>
#include <cmath>
#include <complex>

#include "kernels/homography/models/similarity.h"

namespace warpline {
namespace {

/// Triangles are made with the first few of a star's neighbours, and the rest serve to check a match.
constexpr int kCorners = 5;
constexpr int kNeighbours = 10;

struct Triangle {
  /// This is where the third corner lies if the first is at 0 and the second at 1. Those two end the longest
  /// side, with the third on the side of positive angles.
  std::complex<double> shape;
  std::array<int, 3> corners;
  double length;
};

std::vector<std::vector<int>> neighbours_of(Stars stars) {
  std::vector<std::vector<int>> all(stars.size());
  std::vector<std::pair<float, int>> others(stars.size());
  const auto count = std::min<std::ptrdiff_t>(kNeighbours + 1, std::ssize(stars));
  for (std::size_t i = 0; i < stars.size(); ++i) {
    for (std::size_t j = 0; j < stars.size(); ++j) {
      const float across = stars[j].x - stars[i].x;
      const float down = stars[j].y - stars[i].y;
      others[j] = {across * across + down * down, static_cast<int>(j)};
    }
    std::ranges::partial_sort(others, others.begin() + count);
    for (std::ptrdiff_t n = 1; n < count; ++n) all[i].push_back(others[n].second);
  }
  return all;
}

Triangle triangle_of(Stars stars, std::array<int, 3> corners) {
  const auto at = [&](int corner) {
    return std::complex<double>(stars[corners[corner]].x, stars[corners[corner]].y);
  };
  const double longest =
      std::max({std::norm(at(1) - at(0)), std::norm(at(2) - at(1)), std::norm(at(0) - at(2))});
  for (int turns = 0; turns < 2 && std::norm(at(1) - at(0)) < longest; ++turns)
    std::rotate(corners.begin(), corners.begin() + 1, corners.end());
  const auto shape = [&] { return (at(2) - at(0)) * std::conj(at(1) - at(0)) / longest; };
  if (shape().imag() < 0) std::swap(corners[0], corners[1]);
  return {shape(), corners, std::sqrt(longest)};
}

/// Returns each triangle once, in the order of their shapes' real parts.
std::vector<Triangle> triangles_of(Stars stars, const std::vector<std::vector<int>>& neighbours) {
  std::vector<Triangle> triangles;
  for (std::size_t i = 0; i < stars.size(); ++i) {
    const std::vector<int>& near = neighbours[i];
    for (std::size_t a = 1; a < std::min<std::size_t>(near.size(), kCorners); ++a) {
      for (std::size_t b = 0; b < a; ++b)
        triangles.push_back(triangle_of(stars, {static_cast<int>(i), near[a], near[b]}));
    }
  }
  std::ranges::sort(triangles, {}, [](const Triangle& triangle) {
    return std::pair(triangle.shape.real(), triangle.corners);
  });
  const auto is_same = [](const Triangle& a, const Triangle& b) { return a.corners == b.corners; };
  triangles.erase(std::unique(triangles.begin(), triangles.end(), is_same), triangles.end());
  return triangles;
}

}  // namespace

StarIndex::StarIndex(Stars stars, Size size)
    : stars_(stars),
      per_cell_(std::sqrt(4 * static_cast<double>(stars.size() + 1) /
                          static_cast<double>(size.width * size.height))),
      across_(static_cast<int>(static_cast<double>(size.width) * per_cell_) + 1),
      down_(static_cast<int>(static_cast<double>(size.height) * per_cell_) + 1),
      first_(static_cast<std::size_t>(across_) * down_, -1) {
  for (const math::Star& star : stars) {
    int& first =
        first_.at(static_cast<int>(star.y * per_cell_) * across_ + static_cast<int>(star.x * per_cell_));
    next_.push_back(std::exchange(first, static_cast<int>(next_.size())));
  }
}

int StarIndex::nearest(Point point, double radius) const {
  const double x = point.x * per_cell_;
  const double y = point.y * per_cell_;
  const double reach = radius * per_cell_;
  if (!(x + reach >= 0 && y + reach >= 0 && x - reach < across_ && y - reach < down_)) return -1;
  const auto cell_at = [](double position, int count) {
    return static_cast<int>(std::clamp<double>(position, 0, count - 1));
  };
  int best = -1;
  double least = radius * radius;
  for (int row = cell_at(y - reach, down_); row <= cell_at(y + reach, down_); ++row) {
    for (int column = cell_at(x - reach, across_); column <= cell_at(x + reach, across_); ++column) {
      for (int i = first_[row * across_ + column]; i >= 0; i = next_[i]) {
        const double squared = (stars_[i].x - point.x) * (stars_[i].x - point.x) +
                               (stars_[i].y - point.y) * (stars_[i].y - point.y);
        if (squared < least) std::tie(best, least) = std::pair(i, squared);
      }
    }
  }
  return best;
}

void match_triangles(Stars own, Stars theirs,
                     const std::function<bool(const Matrix&, std::span<const int> nearby)>& visit) {
  // A shape may differ by this much for a lens's distortion, and by this many pixels for noise.
  constexpr double kDistortion = 0.01;
  constexpr double kNoise = 0.5;
  constexpr double kMostDifference = 0.03;
  const std::vector<std::vector<int>> neighbours = neighbours_of(own);
  const std::vector<Triangle> targets = triangles_of(theirs, neighbours_of(theirs));
  const auto real_part = [](const Triangle& triangle) { return triangle.shape.real(); };
  std::vector<int> nearby;
  for (const Triangle& source : triangles_of(own, neighbours)) {
    const double tolerance = std::min(kDistortion + kNoise / source.length, kMostDifference);
    nearby = neighbours[source.corners[2]];
    std::erase_if(nearby, [&](int star) { return std::ranges::count(source.corners, star) > 0; });
    for (auto target = std::ranges::lower_bound(targets, real_part(source) - tolerance, {}, real_part);
         target != targets.end() && real_part(*target) <= real_part(source) + tolerance; ++target) {
      if (std::norm(target->shape - source.shape) > tolerance * tolerance) continue;
      math::Match<double> three[3];
      for (std::size_t i = 0; i < 3; ++i) {
        const math::Star &from = own[source.corners[i]], &to = theirs[target->corners[i]];
        three[i] = {from.x, from.y, to.x, to.y, 1};
      }
      if (!visit(math::Similarity::fit(math::Scatter<double>::of(three)), nearby)) return;
    }
  }
}

}  // namespace warpline
