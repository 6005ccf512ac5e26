#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/common/sample.h"

namespace warpline::math {

/// Integer samples are weighted in fixed point with this many fraction bits, as in Pillow.
inline constexpr int kWeightBits = 22;

/// A window is the source samples that make one output sample.
struct Window {
  int first;
  int count;

  WARPLINE_PORTABLE int end() const { return first + count; }
};

/// Tells how one axis is resampled. Neither end of the windows ever moves backwards.
struct Axis {
  const Window* windows;
  /// Each output has `taps` weights, which are int32 for integer samples and double for floats.
  const void* weights;
  int taps;
  int outputs;

  template <typename Weight>
  WARPLINE_PORTABLE const Weight* weights_of(int output) const {
    return static_cast<const Weight*>(weights) + std::int64_t{output} * taps;
  }
};

/// Accumulates a weighted sum of samples. Both devices add in the same order with no fused multiply-add, so
/// that floats agree to the bit as well.
template <typename T>
struct WeightedSum {
  static constexpr bool kFloat = std::is_floating_point_v<T>;
  using Weight = std::conditional_t<kFloat, double, std::int32_t>;
  using Total =
      std::conditional_t<kFloat, double, std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t>>;

  Total total = kFloat ? 0 : 1 << (kWeightBits - 1);

  WARPLINE_PORTABLE void add(T sample, Weight weight) { total += static_cast<Total>(sample) * weight; }

  WARPLINE_PORTABLE T result() const {
    if constexpr (kFloat) {
      return static_cast<T>(total);
    } else {
      return static_cast<T>(lesser<Total>(greater<Total>(total >> kWeightBits, 0), kFullScale<T>));
    }
  }
};

/// Resamples `kChannels` adjacent samples. `window` points at those of the window's first position, and
/// the next position is `stride` samples on.
template <typename T, int kChannels>
WARPLINE_PORTABLE void resample_pixel(const Axis& axis, int output, const T* window, std::int64_t stride,
                                      T* result) {
  const auto* weights = axis.weights_of<typename WeightedSum<T>::Weight>(output);
  const int count = axis.windows[output].count;
  WeightedSum<T> sums[kChannels];
  for (int tap = 0; tap < count; ++tap) {
    for (int c = 0; c < kChannels; ++c) sums[c].add(window[tap * stride + c], weights[tap]);
  }
  for (int c = 0; c < kChannels; ++c) result[c] = sums[c].result();
}

}  // namespace warpline::math
