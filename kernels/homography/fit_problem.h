#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/common/team.h"
#include "kernels/homography/models/models.h"

// Describes one table of matches while it is fitted. The stages (fit_prepare.h, fit_search.h, fit_verdict.h
// and fit_rival.h) are each run by a team.

namespace warpline::math {

struct FitSettings {
  enum class Method { msac, ransac, lmeds, lsq };

  Model model;
  Method method;
  /// The threshold is in the units of the targets.
  double threshold;
  double confidence;
  std::uint32_t most_samples;
  std::uint64_t seed;
  /// This is the precision of the search. The last refit is always in f64.
  bool is_f64;
  /// No pictures will bear the fit out, so it is judged over the whole table, and a rival is sought.
  bool stands_alone;
};

enum class Verdict : std::int64_t {
  reliable,
  too_few,
  not_finite,
  too_few_distinct,
  collinear,
  no_model,
  inliers_collinear,
  chance,
  lost_in_noise,
  folded,
  flattened,
  extrapolated,
  /// The rest are for matches between images.
  no_features,
  no_reference_features,
  features_disagree,
  few_stars,
  few_reference_stars,
  stars_unmatched,
  no_correlation,
  pictures_disagree,
  ambiguous,
  overlaid,
  uncertain,
  drifted
};

struct FitResult {
  Verdict verdict;
  Matrix3<double> matrix;
  double rms;
  std::int64_t inliers;
  /// The support is the number of inliers, with those that share a point counted once.
  std::int64_t support;
  /// This is the expected error at the worst corner of the box around the sources.
  double error;
  /// A rival is a second matrix that fits many of the outliers. Without one its inliers are 0.
  std::int64_t rival_inliers;
  Matrix3<double> rival;
};

/// Holds normalised matches as an array for each coordinate, padded to whole SIMD vectors with matches that
/// nothing fits.
template <typename Real>
struct Matches {
  static constexpr int kBlock = 16;

  Real* values;
  int count;
  /// A team of one thread takes one block of matches in this many, which gives a quick estimate.
  int block_step = 1;

  WARPLINE_PORTABLE int padded() const { return (count + kBlock - 1) / kBlock * kBlock; }
  WARPLINE_PORTABLE Real* array(int number) const { return values + number * padded(); }
  WARPLINE_PORTABLE Match<Real> at(int i) const {
    return {array(0)[i], array(1)[i], array(2)[i], array(3)[i], array(4)[i]};
  }

  WARPLINE_PORTABLE void set(int i, const Match<double>& m) const {
    const double numbers[5] = {m.x, m.y, m.u, m.v, m.weight};
    for (int number = 0; number < 5; ++number) array(number)[i] = static_cast<Real>(numbers[number]);
  }
};

/// A normalised point is (given - centre) * scale.
struct PointNormalisation {
  double x;
  double y;
  double scale;

  WARPLINE_PORTABLE Matrix3<double> normalise() const {
    return {{scale, 0, -x * scale}, {0, scale, -y * scale}, {0, 0, 1}};
  }
  WARPLINE_PORTABLE Matrix3<double> restore() const {
    return {{1 / scale, 0, x}, {0, 1 / scale, y}, {0, 0, 1}};
  }
};

/// The samples of a round are divided among this many groups, and the best of each is optimised.
inline constexpr int kCandidates = 4;

struct FitState {
  PointNormalisation from;
  PointNormalisation to;
  /// The threshold is in normalised units.
  double threshold;
  Matrix3<double> best;
  /// The score is 0 while there is no model.
  double best_score;
  /// The search ends with this many samples, which are never more than the most.
  std::uint32_t needed_samples;
  std::uint32_t most_samples;
  FitSettings::Method method;
  /// The verdict is other than `reliable` if the matches rule out any model.
  Verdict verdict;
  /// Each group has the `candidate_key` of its best sample, or 0 if it has none.
  unsigned long long candidates[kCandidates];
};

struct FitProblem {
  /// With no more matches than this, indices within the work area fit an int.
  static constexpr int kMostMatches = 1 << 26;

  FitSettings settings;
  /// Each match is given as x1, y1, x2, y2.
  const double* given;
  int count;
  /// The work area has `work_bytes(count)` bytes, and is aligned to 64.
  std::uint8_t* work;
  FitResult* result;
  /// The mask has a 1 for each inlier, and a 0 for every other match.
  std::uint8_t* mask;

  static std::size_t work_bytes(int count) {
    return kStateBytes + static_cast<std::size_t>(Matches<float>{nullptr, count}.padded()) *
                             (kBytesPerMatch + 4 * sizeof(int) * 2);
  }

  WARPLINE_PORTABLE FitState& state() const { return *reinterpret_cast<FitState*>(work); }

  template <typename Real>
  WARPLINE_PORTABLE Matches<Real> matches() const {
    return {
        reinterpret_cast<Real*>(work + kStateBytes + (sizeof(Real) == 8 ? 0 : padded() * 5 * sizeof(double))),
        count};
  }

  /// The work area has two hash tables of this many slots, each an array of owners and then an array of
  /// counts.
  WARPLINE_PORTABLE int table_slots() const { return 2 * static_cast<int>(padded()); }
  WARPLINE_PORTABLE int* tables() const {
    return reinterpret_cast<int*>(work + kStateBytes + padded() * kBytesPerMatch);
  }

 private:
  static constexpr std::size_t kStateBytes = (sizeof(FitState) + 63) / 64 * 64;
  static constexpr std::size_t kBytesPerMatch = 5 * (sizeof(double) + sizeof(float));

  WARPLINE_PORTABLE std::size_t padded() const { return Matches<float>{nullptr, count}.padded(); }
};

}  // namespace warpline::math
