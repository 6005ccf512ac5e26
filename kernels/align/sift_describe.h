#pragma once

#include "kernels/align/sift_points.h"
#include "kernels/polar/polar.h"

// Finds a point's directions, and describes it with RootSIFT (Arandjelovic and Zisserman, 2012). Both come
// from a square of samples that is scaled and turned with the point, so every point costs the same. Each row
// of the square has a histogram of its own, which keeps the sums in a fixed order.

namespace warpline::math {

/// Each team has one of these to itself, as working memory.
struct SiftScratch {
  static constexpr int kMostSide = 20;
  static constexpr int kDirections = 36;
  /// The pitch is odd, so that the rows fall in different banks of a GPU's shared memory.
  static constexpr int kRowBins = kDirections + 1;

  float samples[(kMostSide + 1) * (kMostSide + 1)];
  float strengths[kMostSide * kMostSide];
  float angles[kMostSide * kMostSide];
  float rows[kMostSide * kRowBins];
};

/// Fills `strengths` and `angles` (in turns) for a square of `kSide` by `kSide`, `spacing` apart, and empties
/// the rows' histograms. Strengths fade as a Gaussian of `window` samples.
template <int kSide, typename Team>
WARPLINE_PORTABLE void sample_gradients(const Team& team, const ScaleSpace& space, const SiftPoint& point,
                                        float spacing, float angle, float window, SiftScratch& scratch) {
  constexpr int kPitch = kSide + 1;
  const Plane plane = space.level(point.octave, point.level);
  const float along = spacing * std::cos(angle * kTurn);
  const float across = spacing * std::sin(angle * kTurn);
  team.for_each(kPitch * kPitch, [&](int i) {
    const int row = i / kPitch;
    const float x = static_cast<float>(i % kPitch) - kSide / 2.0F;
    const float y = static_cast<float>(row) - kSide / 2.0F;
    scratch.samples[i] = plane.between(point.x + along * x - across * y, point.y + across * x + along * y);
  });
  const float fade = 1 / (16 * window * window);
  team.for_each(kSide * kSide, [&](int i) {
    const int row = i / kSide;
    const float* corner = scratch.samples + i + row;
    const float falling = corner[kPitch + 1] - corner[0];
    const float rising = corner[1] - corner[kPitch];
    const Pair<float> gradient =
        to_polar(falling + rising, falling - rising, {1 / kTurn, 0.25F, 1, 0, 0.9999999F});
    const float x = static_cast<float>(i % kSide) - (kSide - 1) / 2.0F;
    const float y = static_cast<float>(row) - (kSide - 1) / 2.0F;
    // (1 - t / 8)^8 is near enough to exp(-t).
    float weight = 1 - (x * x + y * y) * fade;
    weight *= weight;
    weight *= weight;
    const bool is_sound = gradient.first < INFINITY;
    scratch.strengths[i] = is_sound ? gradient.first * weight * weight : 0;
    scratch.angles[i] = is_sound ? gradient.second : 0;
  });
  team.for_each(kSide * SiftScratch::kRowBins, [&](int i) { scratch.rows[i] = 0; });
}

/// Shares `amount` between the two of `kBins` directions that are beside `angle`.
template <int kBins>
WARPLINE_PORTABLE void add_to_bins(float* bins, float angle, float amount) {
  const int first = lesser(static_cast<int>(angle * kBins), kBins - 1);
  const float second_part = (angle * kBins - static_cast<float>(first)) * amount;
  bins[first] += amount - second_part;
  bins[first + 1 == kBins ? 0 : first + 1] += second_part;
}

/// Sets the point's angles: that of the most gradients, and any second that has nearly as many.
template <typename Team>
WARPLINE_PORTABLE void orient_point(const Team& team, const ScaleSpace& space, SiftPoint& point,
                                    SiftScratch& scratch) {
  constexpr int kSide = 16;
  constexpr int kBins = SiftScratch::kDirections;
  constexpr float kNearlyAsMany = 0.8F;
  sample_gradients<kSide>(team, space, point, 0.5F * point.sigma, 0, 3, scratch);
  team.for_each(kSide, [&](int row) {
    for (int i = row * kSide; i < (row + 1) * kSide; ++i)
      add_to_bins<kBins>(scratch.rows + row * SiftScratch::kRowBins, scratch.angles[i], scratch.strengths[i]);
  });
  float* totals = scratch.samples;
  team.for_each(kBins, [&](int bin) {
    totals[bin] = 0;
    for (int row = 0; row < kSide; ++row) totals[bin] += scratch.rows[row * SiftScratch::kRowBins + bin];
  });
  // The smoothed histogram wraps around, with one more bin at each end.
  float* smooth = scratch.strengths + 1;
  team.for_each(kBins + 2, [&](int i) {
    const auto at = [&](int offset) { return totals[(i - 1 + offset + kBins) % kBins]; };
    smooth[i - 1] = at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0);
  });
  if (!team.is_leader()) return;
  Pair<float> best{};
  Pair<float> next{};
  for (int bin = 0; bin < kBins; ++bin) {
    const float before = smooth[bin - 1];
    const float after = smooth[bin + 1];
    const float height = smooth[bin];
    if (!(height > before && height >= after && height > next.first && height < INFINITY)) continue;
    const float place =
        static_cast<float>(bin) + 0.5F * (after - before) / ((height - before) + (height - after));
    const Pair<float> peak{height, place / kBins};
    next = height > best.first ? best : peak;
    if (height > best.first) best = peak;
  }
  point.angle_count = best.first == 0 ? 0 : next.first >= kNearlyAsMany * best.first ? 2 : 1;
  point.angles[0] = best.second;
  point.angles[1] = next.second;
}

/// Fills in feature number `index`.
template <typename Team>
WARPLINE_PORTABLE void describe_feature(const Team& team, const SiftProblem& problem, int index,
                                        SiftScratch& scratch) {
  // The window is four by four cells of three sigmas, with half a cell around them, at four samples a cell.
  constexpr int kCells = 4;
  constexpr int kPerCell = 4;
  constexpr int kSide = SiftScratch::kMostSide;
  constexpr int kBins = 8;
  constexpr int kBytes = FeatureSet::kDescriptorBytes;
  constexpr float kMostShare = 0.2F;
  constexpr float kLength = 512;
  const int origin = problem.state->origins[index];
  const SiftPoint& point = problem.state->points[origin / 2];
  const float angle = point.angles[origin % 2];
  sample_gradients<kSide>(team, problem.space, point, 3.0F / kPerCell * point.sigma, angle, 2 * kPerCell,
                          scratch);
  // A cell takes from twice its width of samples.
  const auto tent = [](int i) { return kPerCell - std::fabs(static_cast<float>(i) - (kPerCell - 0.5F)); };
  team.for_each(kSide * kCells, [&](int task) {
    const int row = task % kSide;
    const int cell = task / kSide;
    const int first = row * kSide + cell * kPerCell;
    for (int i = 0; i < 2 * kPerCell; ++i) {
      add_to_bins<kBins>(scratch.rows + row * SiftScratch::kRowBins + cell * kBins, scratch.angles[first + i],
                         scratch.strengths[first + i] * tent(i));
    }
  });
  float* bins = scratch.samples;
  team.for_each(kBytes, [&](int bin) {
    const float* column =
        scratch.rows + bin / (kCells * kBins) * kPerCell * SiftScratch::kRowBins + bin % (kCells * kBins);
    bins[bin] = 0;
    for (int i = 0; i < 2 * kPerCell; ++i) bins[bin] += column[i * SiftScratch::kRowBins] * tent(i);
  });
  const auto total_of = [&](auto term) {
    return static_cast<float>(
        team.template sum_floats<1>(kBytes, [&](int i, float(&sums)[1]) { sums[0] += term(i); })[0]);
  };
  const float unit = 1 / total_of([&](int i) { return bins[i]; });
  const float cap =
      kMostShare * std::sqrt(total_of([&](int i) { return bins[i] * unit * (bins[i] * unit); }));
  const float per_total = 1 / total_of([&](int i) { return lesser(bins[i] * unit, cap); });
  FeatureSet& set = *problem.features;
  const float norm = total_of([&](int i) {
    const float level = kLength * std::sqrt(lesser(bins[i] * unit, cap) * per_total) + 0.5F;
    const int byte = set.descriptors[index][i] =
        static_cast<std::uint8_t>(level > 0 ? lesser(level, 255.0F) : 0);
    return static_cast<float>(byte * byte);
  });
  if (!team.is_leader()) return;
  const ScaleSpace& space = problem.space;
  set.norms[index] = static_cast<int>(norm);
  set.features[index] = {space.in_picture(point.x, point.octave), space.in_picture(point.y, point.octave),
                         point.sigma * static_cast<float>(1 << point.octave) * space.spacing, angle};
}

}  // namespace warpline::math
