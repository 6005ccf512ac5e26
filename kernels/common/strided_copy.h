#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

namespace warpline::math {

/// Copies an array between two places that may each have any strides, a word at a time.
struct StridedCopy {
  static constexpr int kMostAxes = 12;

  struct Axis {
    std::int64_t length;
    /// The strides are in bytes.
    std::int64_t source_stride, destination_stride;
  };

  const std::uint8_t* source;
  std::uint8_t* destination;
  /// It is a power of two up to 16.
  int word_bytes;
  /// There is at least one axis, and the innermost comes first.
  int axis_count;
  Axis axes[kMostAxes];
  std::int64_t words;

  template <typename Word>
  WARPLINE_PORTABLE void copy_word(std::int64_t index) const {
    std::int64_t from = 0;
    std::int64_t to = 0;
    for (int i = 0; i < axis_count; ++i) {
      std::int64_t position = index;
      if (i + 1 < axis_count) {
        index /= axes[i].length;
        position -= index * axes[i].length;
      }
      from += position * axes[i].source_stride;
      to += position * axes[i].destination_stride;
    }
    *reinterpret_cast<Word*>(destination + to) = *reinterpret_cast<const Word*>(source + from);
  }
};

}  // namespace warpline::math
