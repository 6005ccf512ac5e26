#pragma once

#include "kernels/common/grid.h"
#include "kernels/tensor/multiply.h"

namespace warpline::kernels {

/// All three arrays must be aligned to 16 bytes, and usable up to a multiple of 16.
struct MultiplyJob {
  static constexpr int kGroupsPerThread = 4;
  static constexpr int kBytesPerBlock = 16 * kGroupsPerThread * kBlockThreads;

  math::Factor left;
  math::Factor right;
  ElementType type;
  void* destination;
  std::int64_t bytes;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (bytes + kBytesPerBlock - 1) / kBytesPerBlock; }
  ElementType kind() const { return type; }
};

cudaError_t launch(const Grid<MultiplyJob>& grid, const MultiplyJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
