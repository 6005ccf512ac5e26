#pragma once

#include "kernels/align/scale_space.h"
#include "kernels/common/stages.h"

// Pictures are compared on the levels of a second pyramid. Level n is 2^n times smaller than the picture,
// free of hot pixels, and blurred by one of its own pixels. A sample that is NaN has no data.

namespace warpline::math {

/// Returns the middle one of three pixels in `row`, or the mean of its neighbours if it is hot or dead. No
/// lens draws a point so narrow that it stands out from them by several times their own range.
WARPLINE_PORTABLE float despeckled(const float* above, const float* row, const float* below, int left, int x,
                                   int right) {
  constexpr float kRanges = 2.5F;
  const float sides[4] = {above[x], below[x], row[left], row[right]};
  const float corners[4] = {above[left], above[right], below[left], below[right]};
  float high = sides[0];
  float low = sides[0];
  for (int i = 0; i < 4; ++i) {
    high = greater(high, greater(sides[i], corners[i]));
    low = lesser(low, lesser(sides[i], corners[i]));
  }
  const float margin = kRanges * (high - low);
  const bool stands_out = (row[x] > high + margin) | (row[x] < low - margin);
  return stands_out ? (sides[0] + sides[1] + sides[2] + sides[3]) / 4 : row[x];
}

/// The picture is mirrored at its edges. Both sides must be at least 2.
WARPLINE_PORTABLE int index_before(int i) {
  return i > 0 ? i - 1 : 1;
}

WARPLINE_PORTABLE int index_after(int i, int length) {
  return i + 1 < length ? i + 1 : length - 2;
}

WARPLINE_PORTABLE float despeckled(const Plane& plane, int x, int y) {
  return despeckled(plane.row(index_before(y)), plane.row(y), plane.row(index_after(y, plane.height)),
                    index_before(x), x, index_after(x, plane.width));
}

/// Makes a level, by way of the means of squares of `factor` pixels. Those skip what is not finite.
struct LevelJob {
  Plane from;
  /// `from` is the picture itself, and not the means of a finer level.
  bool despeckles;
  int factor;
  Plane means;
  float* level;

  Blur blur() const { return Blur::of(means, level, 5, 1); }
};

struct AverageSquares {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const LevelJob& job) { return groups_of(job.means.width * job.means.height, kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const LevelJob& job, int group) {
    for_each_in_group<kThreads>(
        team, group, job.means.width * job.means.height, [&](int index, int /*member*/) {
          const int left = index % job.means.width * job.factor;
          const int top = index / job.means.width * job.factor;
          float sum = 0;
          float count = 0;
          for (int y = top; y < top + job.factor; ++y) {
            for (int x = left; x < left + job.factor; ++x) {
              const float value = job.despeckles ? despeckled(job.from, x, y) : job.from.at(x, y);
              if (!(std::fabs(value) < INFINITY)) continue;
              sum += value;
              count += 1;
            }
          }
          job.means.values[index] = sum / count;
        });
  }
};

using Averaging = Stages<AverageSquares>;

/// Returns the position in the picture of a position on a level.
WARPLINE_PORTABLE double from_level(double position, int level) {
  return (position + 0.5) * (1 << level) - 0.5;
}

}  // namespace warpline::math
