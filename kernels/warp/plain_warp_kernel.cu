#include "kernels/warp/plain_warp_kernel.h"

namespace warpline::kernels {
namespace {

using math::PlainWarp;

/// Tells whether `sample_rgb_inside` may take all of a whole tile. The map keeps it within its corners, but
/// for rounding. All lanes must call.
__device__ __forceinline__ bool is_well_inside(const PlainWarp& warp, const PlainWarp::Tile& tile, int lane) {
  int across;
  int down;
  tile.locate(lane % 2 * (PlainWarp::kTileWidth - 1), lane / 2 % 2 * (PlainWarp::kTileHeight - 1), across,
              down);
  const int x = tile.left + (across >> PlainWarp::kFractionBits);
  const int y = tile.top + (down >> PlainWarp::kFractionBits);
  // A row's three words reach two pixels further than its two taps, and offsets from the tile are ints.
  return __all_sync(~0U,
                    x >= 1 && x + 4 < warp.width && y >= 1 && y + 2 < warp.height && warp.width < 1 << 18);
}

/// Computes the sums of `PlainWarp::sample`, with 6 loads of words for its 12 of bytes. The tile's origin is
/// `skew` bytes after `words`.
__device__ __forceinline__ std::uint32_t sample_rgb_inside(const std::uint32_t* words, int skew, int pitch,
                                                           int across, int down) {
  constexpr int kOne = PlainWarp::kOne;
  const unsigned right = across & (kOne - 1);
  const unsigned pair_weights = right * 0xFFFFU + kOne;
  const unsigned below = down & (kOne - 1);
  int offset = (down >> PlainWarp::kFractionBits) * pitch + (across >> PlainWarp::kFractionBits) * 3 + skew;
  // The sums are scaled by four, so that each result is a top byte.
  unsigned sums[3] = {2 * kOne * kOne, 2 * kOne * kOne, 2 * kOne * kOne};
#pragma unroll
  for (int row = 0; row < 2; ++row, offset += pitch) {
    const std::uint32_t* const first = words + (offset >> 2);
    const std::uint32_t middle = __ldg(first + 1);
    const std::uint32_t rgbr = __funnelshift_r(__ldg(first), middle, 8 * offset);
    const std::uint32_t gb = __funnelshift_r(middle, __ldg(first + 2), 8 * offset);
    const std::uint32_t rrgg = __byte_perm(rgbr, gb, 0x4130);
    const unsigned weight = 4 * (row == 0 ? kOne - below : below);
    sums[0] += weight * __dp2a_lo(pair_weights, rrgg, 0U);
    sums[1] += weight * __dp2a_hi(pair_weights, rrgg, 0U);
    sums[2] += weight * __dp2a_lo(pair_weights, __byte_perm(rgbr, gb, 0x52), 0U);
  }
  return __byte_perm(__byte_perm(sums[0], sums[1], 0x73), sums[2], 0x710);
}

/// A lane takes a column of its warp's tile.
template <int kChannels>
__global__ void __launch_bounds__(kBlockThreads, 4) plain_warp(Grid<PlainWarpJob> grid) {
  static_assert(PlainWarp::kTileWidth == 32);
  const PlainWarpJob& job = job_of_block(grid);
  const PictureTiles::Tile block = job.tiles.at(blockIdx.x - job.first_block);
  const int lane = threadIdx.x % 32;
  const int left = block.column * PlainWarpJob::kBlockWidth;
  const int top = block.row * PlainWarpJob::kBlockHeight + threadIdx.x / 32 * PlainWarp::kTileHeight;
  const std::int64_t picture = block.picture;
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

  // Several rows are sampled before any is stored, so that their loads are under way together.
  const auto fill = [&](int count, auto at_once, auto sample) {
    constexpr int kAtOnce = decltype(at_once)::kValue;
    for (int y = 0; y < count; y += kAtOnce) {
      std::uint32_t pixels[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        int across;
        int down;
        tile.locate(x, static_cast<float>(y) + i, across, down);
        pixels[i] = sample(across, down);
      }
      if (stores_words) {
#pragma unroll
        for (const std::uint32_t pixel : pixels) {
          const std::uint32_t word = __byte_perm(__shfl_sync(~0U, pixel, first_pixel),
                                                 __shfl_sync(~0U, pixel, first_pixel + 1), parts);
          if (first_pixel < columns) reinterpret_cast<std::uint32_t*>(row)[lane] = word;
          row += pitch;
        }
        continue;
      }
#pragma unroll
      for (const std::uint32_t pixel : pixels) {
#pragma unroll
        for (int c = 0; c < kChannels; ++c) {
          if (lane < columns) row[lane * kChannels + c] = pixel >> 8 * c;
        }
        row += pitch;
      }
    }
  };

  if (kChannels == 3 && rows == PlainWarp::kTileHeight && columns == PlainWarp::kTileWidth &&
      is_well_inside(warp, tile, lane)) {
    const std::uint8_t* const origin = source + (std::int64_t{tile.top} * warp.width + tile.left) * 3;
    const int skew = reinterpret_cast<std::uintptr_t>(origin) % 4;
    const auto* const words = reinterpret_cast<const std::uint32_t*>(origin - skew);
    fill(PlainWarp::kTileHeight, math::Count<4>(),
         [&](int across, int down) { return sample_rgb_inside(words, skew, 3 * warp.width, across, down); });
  } else {
    fill(rows, math::Count<1>(),
         [&](int across, int down) { return warp.sample<kChannels>(source, tile, across, down); });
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
