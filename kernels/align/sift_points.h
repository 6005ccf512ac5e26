#pragma once

#include "kernels/align/scale_space.h"
#include "kernels/common/team.h"
#include "kernels/homography/homography.h"

// Finds SIFT's keypoints, which are the strongest extrema of the differences between a pyramid's levels.

namespace warpline::math {

/// A full turn has this many radians.
inline constexpr float kTurn = static_cast<float>(2 * kPi);

/// A feature's position and scale are in the picture's pixels. Its angle is in turns, from x towards y.
struct Feature {
  float x;
  float y;
  float scale;
  float angle;
};

struct FeatureSet {
  static constexpr int kMostPoints = 4096;
  /// A point has a feature for each of up to two directions.
  static constexpr int kMost = 5120;
  static constexpr int kDescriptorBytes = 128;

  alignas(16) std::uint8_t descriptors[kMost][kDescriptorBytes];
  Feature features[kMost];
  /// These are the descriptors' squared lengths.
  int norms[kMost];
  int count;
};

/// A keypoint's position and sigma are in the pixels of its octave.
struct SiftPoint {
  float x;
  float y;
  float sigma;
  int octave;
  int level;
  int angle_count;
  float angles[2];
};

/// Holds what each stage of the detector hands on to the next.
struct SiftState {
  /// A difference must be further from 0 than this.
  float least_contrast;
  int point_count;
  SiftPoint points[FeatureSet::kMostPoints];
  /// Each feature has here twice the index of its point, plus the index of its angle.
  int origins[FeatureSet::kMost];
};

struct SiftProblem {
  ScaleSpace space;
  SiftState* state;
  /// This array has room for the index of every cell.
  int* filled_cells;
  FeatureSet* features;

  static std::size_t work_bytes(const ScaleSpace& space) {
    return sizeof(SiftState) + sizeof(float) * space.floats_before(space.octaves) +
           2 * sizeof(int) * space.cells_before(space.octaves);
  }

  static SiftProblem of(const Plane& picture, void* work, FeatureSet* features) {
    ScaleSpace space = ScaleSpace::of(picture.width, picture.height);
    auto* state = static_cast<SiftState*>(work);
    space.picture = picture;
    space.levels = reinterpret_cast<float*>(state + 1);
    space.cells = reinterpret_cast<std::uint32_t*>(space.levels + space.floats_before(space.octaves));
    return {space, state, reinterpret_cast<int*>(space.cells + space.cells_before(space.octaves)), features};
  }
};

/// Empties the cells, and sets the least contrast by the picture's own, so that its range does not matter.
template <typename Team>
WARPLINE_PORTABLE void begin_detection(const Team& team, const SiftProblem& problem) {
  constexpr int kSamples = 1 << 12;
  constexpr double kShareOfDeviation = 0.015;
  // Differences below this fraction of the mean are only errors of rounding.
  constexpr double kRounding = 1e-5;
  const ScaleSpace& space = problem.space;
  if (space.octaves == 0) return;
  const auto sample = [&](int i) {
    return space.level(0, 0)
        .values[(splitmix64(i) >> 32U) * static_cast<unsigned>(space.pixels_in(0)) >> 32U];
  };
  const double mean =
      team.template sum<1>(kSamples, [&](int i, double(&sums)[1]) { sums[0] += sample(i); })[0] / kSamples;
  const double deviation = team.template sum<1>(kSamples, [&](int i, double(&sums)[1]) {
    sums[0] += std::fabs(sample(i) - mean);
  })[0] / kSamples;
  if (team.is_leader())
    problem.state->least_contrast =
        static_cast<float>(kShareOfDeviation * deviation + kRounding * std::fabs(mean));
  team.for_each(space.cells_before(space.octaves), [&](int i) { space.cells[i] = 0; });
}

/// Tells whether a difference is an extremum, given the greatest and least of the 27 values in its
/// neighbourhood.
WARPLINE_PORTABLE bool is_extremum(float value, float greatest, float least, float least_contrast) {
  return ((value > least_contrast) & (value >= greatest)) | ((value < -least_contrast) & (value <= least));
}

/// The peak of the quadratic through an extremum and its neighbours.
struct Peak {
  Vector3<float> offset;
  /// The strength is 0 if the peak lies on an edge, or far from the extremum.
  float strength;

  /// The extremum is in level `step` + 2 less level `step` + 1, and not at the border.
  WARPLINE_PORTABLE static Peak at(const ScaleSpace& space, int octave, int step, int x, int y) {
    constexpr float kMostCurvatureRatio = 10;
    const Plane plane = space.level(octave, step + 1);
    const int pixels = space.pixels_in(octave);
    const float* center = plane.row(y) + x;
    const float value = center[pixels] - center[0];
    const float per_value = 1 / value;
    const auto d = [&](int i, int j, int k) {
      const float* lower = center + k * pixels + j * plane.width + i;
      return (lower[pixels] - lower[0]) * per_value;
    };
    const Vector3<float> ahead = {d(1, 0, 0), d(0, 1, 0), d(0, 0, 1)};
    const Vector3<float> behind = {d(-1, 0, 0), d(0, -1, 0), d(0, 0, -1)};
    const Vector3<float> slope = (ahead - behind) * 0.5F;
    const Vector3<float> bend = ahead + behind - Vector3<float>{2, 2, 2};
    const float xy = (d(1, 1, 0) - d(-1, 1, 0) - d(1, -1, 0) + d(-1, -1, 0)) / 4;
    const float trace = bend.x + bend.y;
    if (!(kMostCurvatureRatio * trace * trace <
          (kMostCurvatureRatio + 1) * (kMostCurvatureRatio + 1) * (bend.x * bend.y - xy * xy)))
      return {};
    const float xz = (d(1, 0, 1) - d(-1, 0, 1) - d(1, 0, -1) + d(-1, 0, -1)) / 4;
    const float yz = (d(0, 1, 1) - d(0, -1, 1) - d(0, 1, -1) + d(0, -1, -1)) / 4;
    const Vector3<float> offset =
        Matrix3<float>{{bend.x, xy, xz}, {xy, bend.y, yz}, {xz, yz, bend.z}}.inverse() * slope * -1.0F;
    if (!(std::fabs(offset.x) < 1 && std::fabs(offset.y) < 1 && std::fabs(offset.z) < 1)) return {};
    return {offset, std::fabs(value * (1 + dot(slope, offset) / 2))};
  }
};

/// Extrema nearer than this to an octave's edge are passed over, since much of their descriptor would be of
/// the edge.
inline constexpr int kSiftBorder = 10;

/// Returns a key that rises with an extremum's strength, and has its place within its cell in the low bits.
/// The key is 0 if the extremum is of no use.
WARPLINE_PORTABLE std::uint32_t cell_key(const ScaleSpace& space, int octave, int step, int x, int y) {
  constexpr int kCell = ScaleSpace::kCell;
  // Coarse points are few, and outlast blur and zoom.
  const float strength = Peak::at(space, octave, step, x, y).strength * static_cast<float>(2 + octave);
  if (!(strength > 0 && strength < INFINITY)) return 0;
  return with_same_bits<std::uint32_t>(strength) / (kCell * kCell) * (kCell * kCell) + y % kCell * kCell +
         x % kCell;
}

WARPLINE_PORTABLE std::uint32_t* cell_of(const ScaleSpace& space, int octave, int step, int x, int y) {
  return space.cells + space.cells_before(octave) + step +
         ScaleSpace::kSteps * (y / ScaleSpace::kCell * space.cells_across(octave) + x / ScaleSpace::kCell);
}

WARPLINE_PORTABLE SiftPoint point_of_cell(const ScaleSpace& space, int cell) {
  constexpr int kCell = ScaleSpace::kCell;
  int octave = 0;
  while (cell >= space.cells_before(octave + 1)) ++octave;
  const auto place = static_cast<int>(space.cells[cell] % (kCell * kCell));
  const int step = (cell - space.cells_before(octave)) % ScaleSpace::kSteps;
  const int square = (cell - space.cells_before(octave)) / ScaleSpace::kSteps;
  const int x = square % space.cells_across(octave) * kCell + place % kCell;
  const int y = square / space.cells_across(octave) * kCell + place / kCell;
  const Vector3<float> offset = Peak::at(space, octave, step, x, y).offset;
  return {static_cast<float>(x) + offset.x, static_cast<float>(y) + offset.y,
          ScaleSpace::kFirstSigma * std::exp2((static_cast<float>(step + 1) + offset.z) / ScaleSpace::kSteps),
          octave, step + 1};
}

/// Makes points of the strongest cells, in the cells' order.
template <typename Team>
WARPLINE_PORTABLE void select_points(const Team& team, const SiftProblem& problem) {
  const ScaleSpace& space = problem.space;
  int* filled = problem.filled_cells;
  const int count = team.compact(
      space.cells_before(space.octaves), [&](int i) { return space.cells[i] != 0 ? 1 : 0; },
      [&](int i, int place) { filled[place] = i; });
  // This finds the greatest key that still leaves too many above it, by its leading bits.
  std::uint32_t bar = 0;
  constexpr std::uint32_t kLastBit = 1U << 16U;
  for (std::uint32_t bit = 1U << 30U; bit >= kLastBit && count > FeatureSet::kMostPoints; bit /= 2) {
    const auto above = team.template sum<1>(
        count, [&](int i, double(&sums)[1]) { sums[0] += space.cells[filled[i]] >= bar + bit ? 1 : 0; });
    if (above[0] > FeatureSet::kMostPoints) bar += bit;
  }
  if (count > FeatureSet::kMostPoints) bar += kLastBit;
  SiftState& state = *problem.state;
  const int chosen = team.compact(
      count, [&](int i) { return space.cells[filled[i]] >= bar ? 1 : 0; },
      [&](int i, int place) { state.origins[place] = filled[i]; });
  team.for_each(chosen, [&](int i) { state.points[i] = point_of_cell(space, state.origins[i]); });
  if (team.is_leader()) state.point_count = chosen;
}

/// Gives each direction of each point its place among the features.
template <typename Team>
WARPLINE_PORTABLE void number_features(const Team& team, const SiftProblem& problem) {
  SiftState& state = *problem.state;
  // Where there is no room for all, second directions are left out.
  const int count = team.compact(
      2 * state.point_count,
      [&](int i) { return i / state.point_count < state.points[i % state.point_count].angle_count ? 1 : 0; },
      [&](int i, int place) {
        if (place < FeatureSet::kMost)
          state.origins[place] = 2 * (i % state.point_count) + i / state.point_count;
      });
  if (team.is_leader()) problem.features->count = lesser(count, int{FeatureSet::kMost});
}

}  // namespace warpline::math
