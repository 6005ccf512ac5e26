#pragma once

#include "kernels/align/levels.h"
#include "kernels/common/team.h"

// Finds the bright points of a level, which hot pixels never reach, and then their centres in the full
// picture.

namespace warpline::math {

/// The brightest point of one square of a level.
struct StarCell {
  static constexpr int kSide = 8;

  /// The point stands this far above nearly all of a ring around it, or the square has none and this is 0.
  float contrast;
  /// This is the square's greatest value less its least.
  float range;
  int x;
  int y;
};

struct StarCellJob {
  Plane level;
  StarCell* cells;

  WARPLINE_PORTABLE int across() const { return groups_of(level.width, StarCell::kSide); }
  WARPLINE_PORTABLE int count() const { return across() * groups_of(level.height, StarCell::kSide); }
};

struct FindStarCells {
  static constexpr int kThreads = 128;
  static constexpr int kRing = 4;
  using Shared = NothingShared;

  static int groups(const StarCellJob& job) { return groups_of(job.count(), kThreads); }

  /// Returns 0 unless the pixel is a peak. Of equal neighbours the first counts.
  WARPLINE_PORTABLE static float contrast_at(const float* at, int pitch) {
    const float before = greater(greater(at[-pitch - 1], at[-pitch]), greater(at[-pitch + 1], at[-1]));
    const float after = greater(greater(at[pitch - 1], at[pitch]), greater(at[pitch + 1], at[1]));
    if (!(at[0] > before && at[0] >= after)) return 0;
    // A neighbouring star may lie on the ring, but a line crosses it twice.
    float highest = -INFINITY;
    float second = -INFINITY;
    for (int i = 0; i < 9; ++i) {
      if (i == 4) continue;
      const float value = at[(i / 3 - 1) * (kRing - 1 + i % 2) * pitch + (i % 3 - 1) * (kRing - 1 + i % 2)];
      second = greater(second, lesser(highest, value));
      highest = greater(highest, value);
    }
    return at[0] - second < INFINITY ? at[0] - second : 0;
  }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const StarCellJob& job, int group) {
    const Plane& level = job.level;
    for_each_in_group<kThreads>(team, group, job.count(), [&](int index, int /*member*/) {
      const int left = index % job.across() * StarCell::kSide;
      const int top = index / job.across() * StarCell::kSide;
      StarCell cell{};
      float high = -INFINITY;
      float low = INFINITY;
      for (int y = greater(top, int{kRing}); y < lesser(top + StarCell::kSide, level.height - kRing); ++y) {
        for (int x = greater(left, int{kRing}); x < lesser(left + StarCell::kSide, level.width - kRing);
             ++x) {
          high = greater(high, level.at(x, y));
          low = lesser(low, level.at(x, y));
          const float contrast = contrast_at(level.row(y) + x, level.width);
          if (contrast > cell.contrast) cell = {contrast, 0, x, y};
        }
      }
      cell.range = greater(high - low, 0.0F);
      job.cells[index] = cell;
    });
  }
};

using StarSearch = Stages<FindStarCells>;

/// A star's position is in the picture's pixels. Its brightness is 0 if it turned out to be none.
struct Star {
  float x;
  float y;
  float brightness;
  /// This is the variance of each coordinate, for noise of variance 1.
  float variance;
};

/// Moves each star from where it was found on a level to its centre.
struct StarCentreJob {
  Plane picture;
  int level;
  Star* stars;
  int count;
};

/// The centre is that of a Gaussian window which follows the star's own centre and width, as in SExtractor
/// (Bertin and Arnouts, 1996).
struct CentreStars {
  static constexpr int kWarps = 4;
  static constexpr int kThreads = 32 * kWarps;
  using Shared = NothingShared;

  static int groups(const StarCentreJob& job) { return groups_of(job.count, kWarps); }

  template <typename Warp>
  WARPLINE_PORTABLE static Star centred(const Warp& warp, const StarCentreJob& job, const Star& found) {
    constexpr int kMostSteps = 12;
    constexpr double kConverged = 0.003;
    constexpr double kLeastVariance = 1.1;
    const Plane& picture = job.picture;
    const double spacing = 1 << job.level;
    double x = found.x;
    double y = found.y;
    double variance = greater(0.5 * spacing * spacing, 2.0);
    for (int step = 0; step < kMostSteps; ++step) {
      const int radius = static_cast<int>(3 * std::sqrt(variance) + 1.5);
      const int side = 2 * radius + 1;
      const int left = static_cast<int>(std::rint(x)) - radius;
      const int top = static_cast<int>(std::rint(y)) - radius;
      if (left < 0 || top < 0 || left + side > picture.width || top + side > picture.height) return {};
      // The background is the mean of the box's edge.
      const float corner = picture.at(left, top);
      const auto on_edge = [&](int i) {
        const int along = i % (side - 1);
        const int edge = i / (side - 1);
        return despeckled(picture,
                          left + (edge == 0   ? along
                                  : edge == 1 ? side - 1
                                  : edge == 2 ? along + 1
                                              : 0),
                          top + (edge == 0   ? 0
                                 : edge == 1 ? along
                                 : edge == 2 ? side - 1
                                             : along + 1)) -
               corner;
      };
      const auto edge =
          warp.template sum_floats<1>(4 * (side - 1), [&](int i, float(&sums)[1]) { sums[0] += on_edge(i); });
      const float background = corner + static_cast<float>(edge[0] / (4 * (side - 1)));
      const auto fade = static_cast<float>(-0.5 / variance);
      const auto first_x = static_cast<float>(left - x);
      const auto first_y = static_cast<float>(top - y);
      const auto s = warp.template sum_floats<4>(side * side, [&](int i, float(&sums)[4]) {
        const int row = i / side;
        const float across = first_x + static_cast<float>(i - row * side);
        const float down = first_y + static_cast<float>(row);
        const float squared = across * across + down * down;
        const float light =
            (despeckled(picture, left + i - row * side, top + row) - background) * std::exp(fade * squared);
        sums[0] += light;
        sums[1] += light * across;
        sums[2] += light * down;
        sums[3] += light * squared;
      });
      if (!(s[0] > 0)) return {};
      // The window draws a centroid towards its own middle, by the share of its variance that the light has.
      const double moved = (s[1] * s[1] + s[2] * s[2]) / (s[0] * s[0]);
      const double seen = s[3] / s[0] - moved;
      const double stride = 1 / (1 - lesser(greater(seen / (2 * variance), 0.0), 0.6));
      x += stride * s[1] / s[0];
      y += stride * s[2] / s[0];
      if (!(std::fabs(x - found.x) + std::fabs(y - found.y) < 3 * spacing)) return {};
      const double next = lesser(greater(seen, kLeastVariance), 16 * spacing * spacing);
      if ((moved < kConverged * kConverged * variance && std::fabs(next - variance) < 0.1 * variance) ||
          step + 1 == kMostSteps) {
        return {static_cast<float>(x), static_cast<float>(y), found.brightness,
                static_cast<float>(stride * stride * kPi * variance * variance / (2 * s[0] * s[0]))};
      }
      variance = next;
    }
    return {};
  }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const StarCentreJob& job,
                                    int group) {
    team.for_each_warp(lesser(job.count - group * kWarps, int{kWarps}), [&](const auto& warp, int place) {
      Star& star = job.stars[group * kWarps + place];
      const Star found = star;
      const Star exact = centred(warp, job, found);
      warp.sync();
      if (warp.is_leader()) star = exact;
    });
  }
};

using StarCentring = Stages<CentreStars>;

}  // namespace warpline::math
