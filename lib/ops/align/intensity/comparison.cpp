#include "ops/align/intensity/comparison.h"

#include <algorithm>
#include <cmath>

namespace warpline {
namespace {

using math::Tile;
using math::TileAxis;

bool is_measured(const Tile& tile) {
  return tile.cosine != 0 || tile.sine != 0;
}

double correlation_of(const TileAxis& axis) {
  const double both = static_cast<double>(axis.reference) * axis.picture;
  return both > 0 ? axis.shared / std::sqrt(both) : 0;
}

}  // namespace

Comparison::Levels Comparison::levels_for(const Pictures& pictures, const Matrix& matrix) {
  constexpr double kMostUsualPixels = 300'000;
  const Overlap overlap(pictures.reference.size(), pictures.picture.size(), matrix);
  const double octaves = std::log2(overlap.picture_scale());
  if (!(overlap.area() > 0 && std::abs(octaves) < 16)) return {0, -1, 0, 0};
  const auto to_picture = static_cast<int>(std::lround(octaves));
  Levels levels{std::max(pictures.reference.finest(), pictures.picture.finest() - to_picture),
                std::min(pictures.reference.coarsest(), pictures.picture.coarsest() - to_picture), 0,
                to_picture};
  for (levels.usual = levels.finest;
       levels.usual < levels.coarsest && std::ldexp(overlap.area(), -2 * levels.usual) > kMostUsualPixels;)
    ++levels.usual;
  return levels;
}

Comparison::Comparison(Workbench& bench, const Pictures& pictures, const Matrix& matrix, int level)
    : matrix_(matrix), level_(level), overlay_(pictures.overlay) {
  const int own_level = level + levels_for(pictures, matrix).to_picture;
  job_.reference = pictures.reference.level(bench, level, new_levels_);
  job_.picture = pictures.picture.level(bench, own_level, new_levels_);
  job_.back = (matrix * level_to_picture(own_level)).inverse() * level_to_picture(level);
  // The tiles keep their places whatever the matrix, and lie evenly about the reference's middle.
  const auto span_of = [level](std::int64_t first, std::int64_t length, int whole, int& start, int& count) {
    const int lead = (Tile::kSide - whole % Tile::kSide) % Tile::kSide / 2;
    start = static_cast<int>((first >> level) + lead) / Tile::kSide * Tile::kSide - lead;
    count = static_cast<int>(((first + length - 1) >> level) - start) / Tile::kSide + 1;
  };
  const Box bounds = Overlap(pictures.reference.size(), pictures.picture.size(), matrix).bounds();
  span_of(bounds.left, bounds.size.width, job_.reference.width, job_.left, job_.across);
  span_of(bounds.top, bounds.size.height, job_.reference.height, job_.top, job_.down);
  memory_ = bench.allocate(job_.count() * sizeof(Tile));
  job_.tiles = static_cast<Tile*>(memory_.get());
}

void Comparison::run(Workbench& bench, std::span<Comparison* const> comparisons) {
  if (comparisons.empty()) return;
  std::vector<math::LevelJob> levels;
  std::vector<math::TileJob> jobs;
  for (const Comparison* comparison : comparisons) {
    levels.insert(levels.end(), comparison->new_levels_.begin(), comparison->new_levels_.end());
    jobs.push_back(comparison->job_);
  }
  if (!levels.empty()) bench.run(levels);
  bench.run(jobs);
  for (Comparison* comparison : comparisons)
    comparison->fetched_ = bench.fetch(comparison->job_.tiles, comparison->job_.count() * sizeof(Tile));
  bench.wait();
  for (Comparison* comparison : comparisons) comparison->take_tiles();
}

void Comparison::take_tiles() {
  const Buffer fetched = std::move(fetched_);
  tiles_.assign(fetched.as<const Tile>(), fetched.as<const Tile>() + job_.count());
  // A tile's samples are blurred with a pixel or two beyond it.
  const double reach = (0.5 * Tile::kSide + 1) * (1 << level_);
  const Matrix back = matrix_.inverse();
  for (int i = 0; i < job_.count() && overlay_ != nullptr; ++i) {
    if (overlay_->is_near(middle_of(i), reach) || overlay_->is_near(mapped(back, middle_of(i)), reach))
      tiles_[i] = {};
  }
  noise_ = {noise_of(&TileAxis::reference), noise_of(&TileAxis::picture)};
}

Point Comparison::middle_of(int tile) const {
  const int row = tile / job_.across;
  return {math::from_level(job_.left + (tile % job_.across + 0.5) * Tile::kSide - 0.5, level_),
          math::from_level(job_.top + (row + 0.5) * Tile::kSide - 0.5, level_)};
}

Overlay Comparison::unmoved_tiles(Size size) const {
  constexpr double kLeastDetail = 3;
  constexpr double kLeastCorrelation = 0.85;
  constexpr double kLongestShift = 0.1;
  const auto has_detail = [&](const TileAxis& axis) {
    return axis.reference > kLeastDetail * noise_.reference;
  };
  const auto is_unmoved = [&](const TileAxis& axis) {
    return correlation_of(axis) > kLeastCorrelation && std::abs(axis.shift) < kLongestShift;
  };
  // Beside an edge that stays, the scene shows along that edge.
  const auto stays = [&](const Tile& tile) {
    const auto& [main, other] = tile.axes;
    return has_detail(main) && is_unmoved(main) &&
           (!has_detail(other) || other.reference < main.reference / 5 || is_unmoved(other));
  };
  Overlay overlay(size, Tile::kSide << level_);
  for (int i = 0; i < job_.count(); ++i) {
    if (stays(tiles_[i])) overlay.add(middle_of(i));
  }
  return overlay;
}

// What the other picture leaves unexplained is noise where a tile is blank or lines up, and more anywhere
// else. So the tiles with the least of it tell the noise, even of a picture that has detail all over.
double Comparison::noise_of(float TileAxis::*own) const {
  // A tenth of the tiles of pure noise have less than this share of their mean.
  constexpr double kFirstDecile = 0.6;
  // Much fainter detail than a picture's mean counts as noise, as the grain of paper does beside its print.
  constexpr double kFaintest = 0.008;
  constexpr double kMostBlank = 0.3;
  std::vector<double> unexplained;
  double total = 0;
  double count = 0;
  for (const Tile& tile : tiles_) {
    if (!is_measured(tile)) continue;
    double left = 0;
    for (const TileAxis& axis : tile.axes) {
      left += axis.*own * (1 - std::max(correlation_of(axis), 0.0)) / 2;
      total += axis.*own / 2;
    }
    count += 1;
    // A border that an earlier warp left has no noise at all, and says nothing of the rest.
    if (tile.axes[0].*own > 0) unexplained.push_back(left);
  }
  const double faintest = count > 0 ? kFaintest * total / count : 0;
  if (static_cast<double>(unexplained.size()) <= (1 - kMostBlank) * count) return faintest;
  const auto decile = unexplained.begin() + std::ssize(unexplained) / 10;
  std::ranges::nth_element(unexplained, decile);
  return std::max(*decile, 0.0) / kFirstDecile + faintest;
}

Agreement Comparison::agreement(double tolerance) const {
  constexpr double kLeastDetail = 3;
  constexpr double kLeastCorrelation = 0.5;
  const auto clarity_of = [](double variance, double noise) {
    return variance > kLeastDetail * noise ? 1 - kLeastDetail * noise / variance : 0;
  };
  Agreement found;
  for (const Tile& tile : tiles_) {
    found.tiles += is_measured(tile) ? 1 : 0;
    double of_both = 0;
    double of_either = 0;
    bool differs = false;
    for (const TileAxis& axis : tile.axes) {
      const auto [least, most] = std::minmax(
          {clarity_of(axis.reference, noise_.reference), clarity_of(axis.picture, noise_.picture)});
      // Two lines of different text look alike from top to bottom, so each direction with detail must agree.
      const bool is_off =
          std::abs(axis.shift) > std::ldexp(tolerance, -level_) + 2 * std::sqrt(axis.shift_variance);
      const bool is_alike = correlation_of(axis) > kLeastCorrelation && !is_off;
      differs |= least > 0 && !is_alike;
      of_both = std::max(of_both, is_alike ? (least + most) / 2 : least);
      of_either = std::max(of_either, most);
    }
    (differs       ? found.differing
     : of_both > 0 ? found.agreeing
                   : found.one_sided) += of_both > 0 ? of_both : of_either;
  }
  return found;
}

bool Comparison::has_unmoved_part() const {
  constexpr int kLeastMatches = 4;
  const double longest = std::max(0.3, std::ldexp(0.1, level_));
  return std::ranges::count_if(line_matches(), [&](const LineMatch& match) {
           return std::hypot(match.to.x - match.from.x, match.to.y - match.from.y) < longest;
         }) >= kLeastMatches;
}

std::vector<LineMatch> Comparison::line_matches() const {
  constexpr double kLeastDetail = 1.3;
  constexpr double kLeastCorrelation = 0.2;
  constexpr double kMostVariance = 2;
  constexpr double kLongestShift = 3;
  // Interpolation alone makes a shift this uncertain.
  constexpr double kLeastDeviation = 0.015;
  const Matrix back = matrix_.inverse();
  const double spacing = 1 << level_;
  std::vector<LineMatch> matches;
  for (int i = 0; i < job_.count(); ++i) {
    const Tile& tile = tiles_[i];
    const Point middle = middle_of(i);
    const std::array<Point, 2> normals{{{tile.cosine, tile.sine}, {-tile.sine, tile.cosine}}};
    std::array<bool, 2> counts{};
    Point shown = middle;
    for (std::size_t n = 0; n < 2; ++n) {
      const TileAxis& axis = tile.axes[n];
      counts[n] = static_cast<double>(axis.reference) * axis.picture >
                      kLeastDetail * kLeastDetail * noise_.reference * noise_.picture &&
                  correlation_of(axis) > kLeastCorrelation && std::abs(axis.shift) < kLongestShift &&
                  axis.shift_variance < kMostVariance;
      if (counts[n])
        shown = {shown.x + normals[n].x * axis.shift * spacing,
                 shown.y + normals[n].y * axis.shift * spacing};
    }
    for (std::size_t n = 0; n < 2; ++n) {
      const double variance =
          (tile.axes[n].shift_variance + kLeastDeviation * kLeastDeviation) * spacing * spacing;
      if (counts[n]) matches.push_back({mapped(back, shown), middle, normals[n], 1 / variance});
    }
  }
  return matches;
}

}  // namespace warpline
