#pragma once

#include <tuple>

#include "kernels/common/grid.h"
#include "kernels/polar/polar_map.h"
#include "kernels/warp/perspective_map.h"

namespace warpline::kernels {

template <typename Map>
struct WarpJob {
  /// A block fills a rectangle, so that it reads a compact patch under any map.
  static constexpr int kTileWidth = 32;
  static constexpr int kTileHeight = 32;

  math::Sampling sampling;
  Map map;
  const void* source;
  void* destination;
  std::int64_t pictures;
  int width;
  int height;
  unsigned first_block;

  WARPLINE_PORTABLE unsigned tiles_across() const { return (width + kTileWidth - 1) / kTileWidth; }
  WARPLINE_PORTABLE unsigned tiles_down() const { return (height + kTileHeight - 1) / kTileHeight; }
  std::int64_t blocks() const { return pictures * tiles_across() * tiles_down(); }
  auto kind() const { return std::tuple(sampling.type, sampling.channels); }
};

/// This is instantiated for each map in warp_kernel.cu.
template <typename Map>
cudaError_t launch(const Grid<WarpJob<Map>>& grid, const WarpJob<Map>& like, cudaStream_t stream);

}  // namespace warpline::kernels
