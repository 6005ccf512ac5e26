#pragma once

#include <cstdint>

#include "kernels/common/element.h"

namespace warpline::math {

/// Describes a slice or a pick, whose result is equal runs of bytes, taken from each slab of the source in
/// turn.
struct Runs {
  std::int64_t total_bytes;
  Divisor run_bytes;
  std::int64_t slab_bytes;
  /// A slice has one run in each slab, which starts here.
  std::int64_t start_bytes;
  /// A pick has one run for each index. The indices have been checked, and may count from the end.
  Divisor index_count;
  const std::int64_t* indices;

  WARPLINE_PORTABLE std::int64_t source_of(std::int64_t run) const {
    if (indices == nullptr) return run * slab_bytes + start_bytes;
    const Divisor::Result slab = index_count.divide(run);
    const std::int64_t index = indices[slab.remainder];
    return (slab.quotient + (index < 0 ? 1 : 0)) * slab_bytes + index * run_bytes.value;
  }

  /// Every run's size and start are multiples of this.
  int word_bytes() const { return word_bytes_of(run_bytes.value | slab_bytes | start_bytes); }
};

}  // namespace warpline::math
