#pragma once

#include "kernels/common/grid.h"
#include "kernels/tensor/boxes.h"

namespace warpline::kernels {

struct BoxesJob {
  static constexpr int kBoxesPerThread = 4;
  static constexpr int kBoxesPerBlock = kBoxesPerThread * kBlockThreads;

  math::BoxDecoding decoding;
  ElementType type;
  const void* deltas;
  const void* anchors;
  void* destination;
  std::int64_t boxes;
  math::Divisor anchor_count;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (boxes + kBoxesPerBlock - 1) / kBoxesPerBlock; }
  ElementType kind() const { return type; }
};

cudaError_t launch(const Grid<BoxesJob>& grid, const BoxesJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
