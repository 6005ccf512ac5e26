#pragma once

#include "kernels/common/grid.h"
#include "kernels/tensor/ranking.h"

namespace warpline::kernels {

/// A merge sort of lines of equal length, with a launch for each pass. Each entry finds its own place, by a
/// binary search in the run that its own is merged with.
struct SortJob {
  /// Pass P reads `entries[P % 2]`, and writes the other. Each is (lines, length).
  math::WideRanked* entries[2];
  std::int64_t lines;
  math::Divisor length;
  /// Only this many of each line's first entries are wanted.
  std::int64_t kept;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (lines * length.value + kBlockThreads - 1) / kBlockThreads; }
};

/// Pass P merges sorted runs of 2^P entries.
cudaError_t launch(const Grid<SortJob>& grid, int pass, cudaStream_t stream);

}  // namespace warpline::kernels
