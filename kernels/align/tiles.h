#pragma once

#include "kernels/align/scale_space.h"
#include "kernels/common/stages.h"
#include "kernels/common/team.h"
#include "kernels/homography/homography.h"

// Lays a picture over the reference, and tells for each small tile whether the two look alike there, and how
// far apart they still are. That is a step of ECC (Evangelidis and Psarakis, 2008) with a gain and an offset
// for each tile. Its slope is the product of one picture's gradients with the other's, to which their noise
// adds nothing.

namespace warpline::math {

/// What a tile shows along one direction. Lengths are in the pixels of the reference's level.
struct TileAxis {
  /// These are the variances of the two pictures' gradients, and their covariance.
  float reference;
  float picture;
  float shared;
  /// The picture shows this much further along what the reference shows at the tile.
  float shift;
  float shift_variance;
};

struct Tile {
  static constexpr int kSide = 16;

  /// The first axis has this direction, in which the reference has most detail. The second is at right
  /// angles. Both numbers are 0 if much of the tile lies outside a picture.
  float cosine;
  float sine;
  TileAxis axes[2];
};

struct TileJob {
  Plane reference;
  Plane picture;
  /// This leads from the reference's level to the picture's, with w > 0 in front of the horizon.
  Matrix3<double> back;
  /// The tiles go by rows from this pixel of the reference.
  int left;
  int top;
  int across;
  int down;
  Tile* tiles;

  WARPLINE_PORTABLE int count() const { return across * down; }
};

/// Holds the covariances of what the samples of a tile have: each picture's value and gradient.
class TileCovariances {
 public:
  enum Term { kReference, kReferenceX, kReferenceY, kPicture, kPictureX, kPictureY, kTerms };
  static constexpr int kSums = (kTerms + 1) * (kTerms + 2) / 2;

  /// `terms` ends with a 1, and is all 0 for a sample that is missing.
  template <typename V>
  WARPLINE_PORTABLE static void add(const V (&terms)[kTerms + 1], V (&sums)[kSums]) {
    WARPLINE_UNROLL
    for (int i = 0; i <= kTerms; ++i) {
      WARPLINE_UNROLL
      for (int j = 0; j <= i; ++j) sums[i * (i + 1) / 2 + j] += terms[i] * terms[j];
    }
  }

  WARPLINE_PORTABLE static Tile tile_of(const Sums<kSums>& sums) {
    constexpr double kLeastSamples = 0.4 * Tile::kSide * Tile::kSide;
    // After the blur, about this many samples share their noise.
    constexpr double kSamplesAlike = 9;
    const double count = sums[kSums - 1];
    if (!(count >= kLeastSamples)) return {};
    const double share = 1 / count;
    const auto covariance = [&](int a, int b) {
      constexpr int kTotals = kTerms * (kTerms + 1) / 2;
      const int row = greater(a, b);
      return (sums[row * (row + 1) / 2 + lesser(a, b)] - sums[kTotals + a] * sums[kTotals + b] * share) *
             share;
    };
    const double half_difference =
        (covariance(kReferenceX, kReferenceX) - covariance(kReferenceY, kReferenceY)) / 2;
    const double mixed = covariance(kReferenceX, kReferenceY);
    const double spread = std::sqrt(half_difference * half_difference + mixed * mixed);
    const double cosine = spread > 0 ? std::sqrt(greater(0.5 + 0.5 * half_difference / spread, 0.0)) : 1;
    const double sine = std::copysign(std::sqrt(greater(1 - cosine * cosine, 0.0)), mixed);
    const double per_variance = 1 / covariance(kReference, kReference);
    const double gain = covariance(kReference, kPicture) * per_variance;
    const double total = covariance(kPicture, kPicture);
    double unexplained = total - gain * covariance(kReference, kPicture);
    double slopes[2];
    double breadths[2];
    Tile tile{static_cast<float>(cosine), static_cast<float>(sine), {}};
    WARPLINE_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const double x = axis == 0 ? cosine : -sine;
      const double y = axis == 0 ? sine : cosine;
      const auto with_gradient = [&](int term, int gradient) {
        return x * covariance(term, gradient) + y * covariance(term, gradient + 1);
      };
      const auto of_gradients = [&](int a, int b) {
        return x * with_gradient(a, b) + y * with_gradient(a + 1, b);
      };
      // The part of the reference's gradient that looks like the reference itself is taken for a gain.
      const double like_gain = with_gradient(kReference, kReferenceX) * per_variance;
      const double pull = with_gradient(kPicture, kReferenceX) - like_gain * covariance(kReference, kPicture);
      slopes[axis] = of_gradients(kReferenceX, kPictureX) - like_gain * with_gradient(kReference, kPictureX);
      breadths[axis] =
          of_gradients(kReferenceX, kReferenceX) - like_gain * with_gradient(kReference, kReferenceX);
      if (breadths[axis] > 0) unexplained -= pull * pull / breadths[axis];
      tile.axes[axis] = {static_cast<float>(of_gradients(kReferenceX, kReferenceX)),
                         static_cast<float>(of_gradients(kPictureX, kPictureX)),
                         static_cast<float>(of_gradients(kReferenceX, kPictureX)),
                         static_cast<float>(-pull / slopes[axis]), 0};
    }
    WARPLINE_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const double noise = greater(unexplained, 1e-5 * total) * kSamplesAlike * share;
      tile.axes[axis].shift_variance =
          slopes[axis] > 0 && breadths[axis] > 0
              ? static_cast<float>(noise * breadths[axis] / (slopes[axis] * slopes[axis]))
              : INFINITY;
    }
    return tile;
  }
};

/// Holds both pictures' samples of one tile, with a pixel around them for their gradients.
struct TileSamples {
  static constexpr int kPitch = Tile::kSide + 2;
  static constexpr int kCount = kPitch * kPitch;

  float reference[kCount];
  float picture[kCount];

  template <typename Team>
  WARPLINE_PORTABLE void load(const Team& team, const TileJob& job, int tile) {
    // Nearer to its edge a level has been blurred with pixels that were made up.
    constexpr float kMargin = 1;
    const int left = job.left + tile % job.across * Tile::kSide - 1;
    const int top = job.top + tile / job.across * Tile::kSide - 1;
    const Matrix3<float> back =
        (job.back * Matrix3<double>{{1, 0, 1.0 * left}, {0, 1, 1.0 * top}, {0, 0, 1}}).as<float>();
    team.for_each(kCount, [&](int i) {
      const int x = i % kPitch;
      const int y = i / kPitch;
      const Transfer<float> at =
          Transfer<float>::of(back, {static_cast<float>(x), static_cast<float>(y), 0, 0, 0});
      const bool is_inside =
          at.per_w > 0 && job.picture.holds(at.u, at.v, kMargin) &&
          job.reference.holds(static_cast<float>(left + x), static_cast<float>(top + y), kMargin);
      reference[i] = is_inside ? job.reference.at(left + x, top + y) : NAN;
      picture[i] = is_inside ? job.picture.between(at.u, at.v) : NAN;
    });
  }

  /// Returns the index of a sample with data, or of any if it finds none. Values are summed less this one,
  /// so that a bright background leaves their differences enough digits.
  WARPLINE_PORTABLE int origin() const {
    int index = 0;
    for (int i = 0; i < 9; ++i) {
      const int other = (3 + i / 3 * 6) * kPitch + 3 + i % 3 * 6;
      index = std::isfinite(reference[other] + picture[other]) ? other : index;
    }
    return index;
  }

  /// `read(array, offset)` gives the sample at that offset from the one to add, or a vector of them.
  template <typename V, typename Read>
  WARPLINE_PORTABLE void add(int origin, Read read, V (&sums)[TileCovariances::kSums]) const {
    V terms[] = {read(reference, 0) - reference[origin],
                 (read(reference, 1) - read(reference, -1)) * 0.5F,
                 (read(reference, kPitch) - read(reference, -kPitch)) * 0.5F,
                 read(picture, 0) - picture[origin],
                 (read(picture, 1) - read(picture, -1)) * 0.5F,
                 (read(picture, kPitch) - read(picture, -kPitch)) * 0.5F,
                 V{} + 1};
    const auto has_data = (terms[0] + terms[1] + terms[2] + terms[3] + terms[4] + terms[5]) * 0 == 0;
    for (V& term : terms) term = has_data ? term : V{};
    TileCovariances::add(terms, sums);
  }
};

struct CompareTiles {
  static constexpr int kWarps = 4;
  static constexpr int kThreads = 32 * kWarps;
  struct Shared {
    TileSamples of_warps[kWarps];
  };

  static int groups(const TileJob& job) { return groups_of(job.count(), kWarps); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const TileJob& job, int group) {
    constexpr int kSums = TileCovariances::kSums;
    team.for_each_warp(lesser(job.count() - group * kWarps, int{kWarps}), [&](const auto& warp, int place) {
      TileSamples& samples = shared.of_warps[place];
      samples.load(warp, job, group * kWarps + place);
      const int origin = samples.origin();
      const Sums<kSums> sums =
          warp.template sum_floats<kSums>(Tile::kSide * Tile::kSide, [&](int i, float(&own)[kSums]) {
            const int index = (i / Tile::kSide + 1) * TileSamples::kPitch + i % Tile::kSide + 1;
            samples.add(
                origin, [index](const float* array, int offset) { return array[index + offset]; }, own);
          });
      if (warp.is_leader()) job.tiles[group * kWarps + place] = TileCovariances::tile_of(sums);
    });
  }
};

using TileComparison = Stages<CompareTiles>;

}  // namespace warpline::math
