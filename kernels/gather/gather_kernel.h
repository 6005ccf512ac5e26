#pragma once

#include "kernels/common/grid.h"
#include "kernels/gather/gather.h"

namespace warpline::kernels {

struct GatherJob {
  /// A block fills a square, so that a quarter turn reads whole cache lines too.
  static constexpr int kTile = 32;

  math::Gather gather;
  const std::uint8_t* source;
  std::uint8_t* destination;
  std::int64_t pictures;
  std::int64_t source_pixels;
  int width;
  int height;
  unsigned first_block = 0;

  WARPLINE_PORTABLE int tiles_across() const { return (width + kTile - 1) / kTile; }
  WARPLINE_PORTABLE int tiles_down() const { return (height + kTile - 1) / kTile; }
  std::int64_t blocks() const { return pictures * tiles_across() * tiles_down(); }
};

cudaError_t launch(const Grid<GatherJob>& grid, cudaStream_t stream);

}  // namespace warpline::kernels
