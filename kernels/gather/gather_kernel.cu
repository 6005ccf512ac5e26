#include "kernels/gather/gather_kernel.h"

namespace warpline::kernels {
namespace {

template <typename Word>
__device__ void copy_pixel(const std::uint8_t* from, std::uint8_t* to, int bytes) {
  for (int at = 0; at < bytes; at += sizeof(Word))
    *reinterpret_cast<Word*>(to + at) = *reinterpret_cast<const Word*>(from + at);
}

__global__ void __launch_bounds__(kBlockThreads) gather(Grid<GatherJob> grid) {
  constexpr int kTile = GatherJob::kTile;
  const GatherJob& job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  const int x = block % job.tiles_across() * kTile + threadIdx.x % kTile;
  const int top = block / job.tiles_across() % job.tiles_down() * kTile;
  const std::int64_t picture = block / job.tiles_across() / job.tiles_down();
  if (x >= job.width) return;

  const int bytes = job.gather.pixel_bytes;
  const std::uint8_t* source = job.source + picture * job.source_pixels * bytes;
  const std::int64_t column_offset = job.gather.column_offsets[x];
  const int bottom = min(top + kTile, job.height);
  for (int y = top + threadIdx.x / kTile; y < bottom; y += kBlockThreads / kTile) {
    const std::uint8_t* from =
        math::gathered_pixel(source, job.gather.row_offsets[y] + column_offset, bytes, job.gather.fill);
    std::uint8_t* to = job.destination + ((picture * job.height + y) * job.width + x) * bytes;
    bytes % 4 == 0 ? copy_pixel<std::uint32_t>(from, to, bytes) : copy_pixel<std::uint8_t>(from, to, bytes);
  }
}

}  // namespace

cudaError_t launch(const Grid<GatherJob>& grid, cudaStream_t stream) {
  gather<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
