#pragma once

#include <cstdint>

#include "kernels/common/border.h"
#include "kernels/convert/convert.h"

// The figures of an audit. Those of an 8-bit picture are sums of integers, and so the same on any device.

namespace warpline::math {

/// Sums over some pixels of an 8-bit picture.
struct SurveySums {
  static constexpr int kCount = 10;
  /// These are the places of the sums of each channel's samples, and of their squares; then of the gray
  /// picture's Laplacian, and of its square.
  static constexpr int kSamples = 0;
  static constexpr int kSquares = 4;
  static constexpr int kLaplacian = 8;
  static constexpr int kLaplacianSquares = 9;

  std::int64_t values[kCount];
};

/// A picture is surveyed in tiles, each of which has sums of its own.
struct SurveyTiles {
  /// A warp takes this many columns, with one more on either side.
  static constexpr int kWarpColumns = 30;
  static constexpr int kColumns = 8 * kWarpColumns;
  static constexpr int kRows = 32;

  int width;
  int height;

  WARPLINE_PORTABLE int across() const { return (width + kColumns - 1) / kColumns; }
  WARPLINE_PORTABLE std::int64_t count() const {
    return std::int64_t{across()} * ((height + kRows - 1) / kRows);
  }
};

/// pHash takes the DCT of the gray picture at this size.
inline constexpr int kHashedSide = 32;

/// Gives one of the 64 bits of a pHash, counted from the highest: whether that one of the lowest 8x8
/// coefficients lies above their median. A blank or symmetric picture has coefficients that are equal but for
/// the transform's rounding, which must not decide.
WARPLINE_PORTABLE bool hash_bit(const double* coefficients, int bit) {
  constexpr double kRounding = 1e-7;
  const auto at = [&](int i) { return coefficients[i / 8 * kHashedSide + i % 8]; };
  int below = 0;
  for (int i = 0; i < 64; ++i) below += at(i) < at(bit) - kRounding ? 1 : 0;
  return below >= 32;
}

/// All that comes down from a device for an 8-bit picture.
struct Survey {
  SurveySums sums;
  std::uint64_t hash;
};

/// The sums over the finite samples of one channel, in one of `kMomentParts` stretches of a picture.
struct LevelMoments {
  double count;
  double sum;
  double squares;

  WARPLINE_PORTABLE void add(double sample) {
    if (!std::isfinite(sample)) return;
    count += 1;
    sum += sample;
    squares += sample * sample;
  }
};

inline constexpr int kMomentParts = 64;

}  // namespace warpline::math
