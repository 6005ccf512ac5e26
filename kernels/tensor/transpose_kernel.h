#pragma once

#include <utility>

#include "kernels/common/grid.h"
#include "kernels/tensor/transpose.h"

namespace warpline::kernels {

struct TransposeJob {
  math::Transposition transposition;
  const std::uint8_t* source;
  std::uint8_t* destination;
  /// A block reads the tables once for all its tiles.
  int tiles_per_block;
  unsigned first_block = 0;

  WARPLINE_PORTABLE std::int64_t blocks() const {
    return (transposition.tiles + tiles_per_block - 1) / tiles_per_block;
  }
  auto kind() const { return std::pair(transposition.word_bytes, transposition.vector_bytes); }
};

cudaError_t launch(const Grid<TransposeJob>& grid, const TransposeJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
