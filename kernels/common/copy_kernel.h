#pragma once

#include "kernels/common/grid.h"
#include "kernels/common/strided_copy.h"

namespace warpline::kernels {

struct CopyJob {
  static constexpr int kWordsPerBlock = 8 * kBlockThreads;

  math::StridedCopy copy;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (copy.words + kWordsPerBlock - 1) / kWordsPerBlock; }
};

cudaError_t launch(const Grid<CopyJob>& grid, cudaStream_t stream);

}  // namespace warpline::kernels
