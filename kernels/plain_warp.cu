#include "kernels/plain_warp.h"

namespace warpline::kernels {
namespace {

using math::PlainWarp;

/// A lane takes a column of its warp's tile.
template <int kChannels>
__global__ void __launch_bounds__(kBlockThreads) plain_warp(Grid<PlainWarpJob> grid) {
  static_assert(PlainWarp::kTileWidth == 32);
  const PlainWarpJob& job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  const int lane = threadIdx.x % 32;
  const int left = block % job.blocks_across() * PlainWarpJob::kBlockWidth;
  const int top = block / job.blocks_across() % job.blocks_down() * PlainWarpJob::kBlockHeight +
                  threadIdx.x / 32 * PlainWarp::kTileHeight;
  const std::int64_t picture = block / job.blocks_across() / job.blocks_down();
  const int columns = min(job.width - left, PlainWarp::kTileWidth);
  const int rows = min(job.height - top, PlainWarp::kTileHeight);
  if (rows <= 0) return;
  const PlainWarp warp = job.warp;
  const PlainWarp::Tile tile = warp.tile_at(left, top);
  const std::uint8_t* source = job.source + picture * warp.width * warp.height * kChannels;
  const int pitch = job.width * kChannels;
  std::uint8_t* row = job.destination + (picture * job.height + top) * pitch + left * kChannels;
  __builtin_assume(__isGlobal(source) && __isGlobal(row));
  // RGB rows that are made of whole words are stored so: a lane's word has parts of two pixels.
  const bool stores_words = kChannels == 3 && pitch % 4 == 0;
  const int first_pixel = 4 * lane / 3;
  const int parts = lane % 3 == 0 ? 0x4210 : lane % 3 == 1 ? 0x5421 : 0x6542;
  const auto x = static_cast<float>(min(lane, columns - 1));

#pragma unroll 4
  for (int y = 0; y < rows; ++y, row += pitch) {
    int across;
    int down;
    tile.locate(x, static_cast<float>(y), across, down);
    const std::uint32_t pixel = warp.sample<kChannels>(source, tile, across, down);
    if (stores_words) {
      const std::uint32_t word =
          __byte_perm(__shfl_sync(~0U, pixel, first_pixel), __shfl_sync(~0U, pixel, first_pixel + 1), parts);
      if (first_pixel < columns) reinterpret_cast<std::uint32_t*>(row)[lane] = word;
    } else if (lane < columns) {
#pragma unroll
      for (int c = 0; c < kChannels; ++c) row[lane * kChannels + c] = pixel >> 8 * c;
    }
  }
}

}  // namespace

cudaError_t launch(const Grid<PlainWarpJob>& grid, const PlainWarpJob& like, cudaStream_t stream) {
  math::visit_channels(like.channels, [&](auto channels) {
    plain_warp<decltype(channels)::kValue><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
