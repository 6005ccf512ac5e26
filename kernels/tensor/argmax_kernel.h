#pragma once

#include <utility>

#include "kernels/common/grid.h"
#include "kernels/tensor/argmax.h"

namespace warpline::kernels {

struct ArgmaxArrays {
  ElementType type;
  math::Reduction reduction;
  const void* source;
  std::int64_t* indices;
  /// This is null if the maxima are not wanted.
  void* maxima;
};

/// This job is for short axes. A block copies whole slabs (length x inners) to shared memory, and scans them
/// there.
struct StagedArgmaxJob {
  static constexpr int kStageBytes = 16384;

  ArgmaxArrays arrays;
  int slabs_per_block;
  /// This many threads share a line. It is a power of two, up to 32.
  int team;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (arrays.reduction.outers + slabs_per_block - 1) / slabs_per_block; }
  ElementType kind() const { return arrays.type; }
};

/// This job is for any other axis. A block takes some columns of one segment of a slab. The results are
/// (outers, segments, inners), so that with several segments a second job can reduce those.
struct StridedArgmaxJob {
  static constexpr int kWideColumns = 4;

  ArgmaxArrays arrays;
  /// In such a second job, this holds the index that each of its values had.
  const std::int64_t* earlier_indices = nullptr;
  unsigned segments = 1;
  /// A segment's length must be below 2^31.
  std::int64_t segment_length = 0;
  unsigned first_block = 0;

  /// A thread of a wide job takes several columns, so that it has enough to load even if they are short.
  WARPLINE_PORTABLE bool is_wide() const { return arrays.reduction.inners >= kWideColumns * kBlockThreads; }
  WARPLINE_PORTABLE int block_columns() const { return (is_wide() ? kWideColumns : 1) * kBlockThreads; }
  WARPLINE_PORTABLE std::int64_t strips() const {
    return (arrays.reduction.inners + block_columns() - 1) / block_columns();
  }
  std::int64_t blocks() const { return arrays.reduction.outers * segments * strips(); }
  auto kind() const { return std::pair(arrays.type, is_wide()); }
};

cudaError_t launch(const Grid<StagedArgmaxJob>& grid, const StagedArgmaxJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<StridedArgmaxJob>& grid, const StridedArgmaxJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
