#pragma once

#include "kernels/common/grid.h"
#include "kernels/tensor/runs.h"

namespace warpline::kernels {

/// Both arrays must be aligned to 16 bytes, and usable up to a multiple of 16.
struct RunsJob {
  static constexpr int kChunksPerThread = 4;
  static constexpr int kBytesPerBlock = 16 * kChunksPerThread * kBlockThreads;

  math::Runs runs;
  const std::uint8_t* source;
  std::uint8_t* destination;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (runs.total_bytes + kBytesPerBlock - 1) / kBytesPerBlock; }
  int kind() const { return runs.word_bytes(); }
};

cudaError_t launch(const Grid<RunsJob>& grid, const RunsJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
