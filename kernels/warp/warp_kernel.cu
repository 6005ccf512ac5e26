#include "kernels/warp/sampler.h"
#include "kernels/warp/warp_kernel.h"

namespace warpline::kernels {
namespace {

/// A warp's lanes take a patch of this width, so that their taps lie in few cache lines however the map turns
/// it.
constexpr int kPatchWidth = 8;

/// A thread takes some pixels of one row of the tile.
template <typename T, int kChannels, typename Job>
__global__ void __launch_bounds__(kBlockThreads, 3) warp(Grid<Job> grid) {
  static_assert(Job::kTileHeight * kPatchWidth == kBlockThreads);
  __shared__ Job job;
  if (threadIdx.x < 32) share_job(job_of_block(grid), job);
  __syncthreads();
  const unsigned block = blockIdx.x - job.first_block;
  const int left = block % job.tiles_across() * Job::kTileWidth;
  const int y = block / job.tiles_across() % job.tiles_down() * Job::kTileHeight + threadIdx.x / kPatchWidth;
  const std::int64_t picture = block / job.tiles_across() / job.tiles_down();
  if (y >= job.height) return;
  const math::Sampling& sampling = job.sampling;
  const T* source =
      static_cast<const T*>(job.source) + picture * sampling.width * sampling.height * kChannels;
  T* row = static_cast<T*>(job.destination) + (picture * job.height + y) * job.width * kChannels;
  __builtin_assume(__isGlobal(source) && __isGlobal(row));
  const auto shared = job.map.row(y);
  const int end = min(left + Job::kTileWidth, job.width);
#pragma unroll 1
  for (int x = left + threadIdx.x % kPatchWidth; x < end; x += kPatchWidth)
    math::Sampler<T, kChannels>(sampling, source).sample(job.map.at(x, shared), row + x * kChannels);
}

}  // namespace

template <typename Map>
cudaError_t launch(const Grid<WarpJob<Map>>& grid, const WarpJob<Map>& like, cudaStream_t stream) {
  math::visit_sample_type(like.sampling.type, [&](auto type) {
    math::visit_channels(like.sampling.channels, [&](auto channels) {
      warp<typename decltype(type)::Type, decltype(channels)::kValue>
          <<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
    });
  });
  return cudaGetLastError();
}

template cudaError_t launch(const Grid<WarpJob<math::PerspectiveMap>>&, const WarpJob<math::PerspectiveMap>&,
                            cudaStream_t);
template cudaError_t launch(const Grid<WarpJob<math::PolarMap>>&, const WarpJob<math::PolarMap>&,
                            cudaStream_t);

}  // namespace warpline::kernels
