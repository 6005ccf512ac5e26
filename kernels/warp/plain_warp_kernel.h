#pragma once

#include "kernels/common/picture_tiles.h"
#include "kernels/warp/plain_warp.h"

namespace warpline::kernels {

struct PlainWarpJob {
  /// Each warp of a block takes a tile, one under the other.
  static constexpr int kBlockWidth = math::PlainWarp::kTileWidth;
  static constexpr int kBlockHeight = math::PlainWarp::kTileHeight * kBlockThreads / 32;

  math::PlainWarp warp;
  int channels;
  const std::uint8_t* source;
  std::uint8_t* destination;
  std::int64_t pictures;
  int width;
  int height;
  PictureTiles tiles = PictureTiles::of(width, height, kBlockWidth, kBlockHeight);
  unsigned first_block = 0;

  std::int64_t blocks() const { return pictures * tiles.count(); }
  int kind() const { return channels; }
};

cudaError_t launch(const Grid<PlainWarpJob>& grid, const PlainWarpJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
