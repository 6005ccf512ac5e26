#pragma once

#include <tuple>

#include "kernels/common/picture_tiles.h"
#include "kernels/polar/polar_map.h"
#include "kernels/warp/perspective_map.h"

namespace warpline::kernels {

/// Floats take one layer, since memory bounds their warps more than the weights do.
WARPLINE_PORTABLE constexpr int most_layers(std::size_t sample_bytes) {
  return sample_bytes < 4 ? math::Layers::kMost : 1;
}

template <typename Map>
struct WarpJob {
  /// A thread takes this many pixels of one row.
  static constexpr int kPixels = 8;

  math::Sampling sampling;
  Map map;
  math::Layers layers;
  /// Each layer has this many pictures, one after the other.
  std::int64_t pictures;
  int width;
  int height;
  /// A warp's lanes take a patch of this width, a power of two, whose taps lie in few cache lines.
  int patch_width;
  /// A tile is a block's patches one under the other, and kPixels of them wide.
  PictureTiles tiles;
  unsigned first_block;

  std::int64_t blocks() const { return pictures * tiles.count(); }
  auto kind() const { return std::tuple(sampling.type, sampling.channels, sampling.filter); }
};

/// This is instantiated for each map in warp_kernel.cu.
template <typename Map>
cudaError_t launch(const Grid<WarpJob<Map>>& grid, const WarpJob<Map>& like, cudaStream_t stream);

}  // namespace warpline::kernels
