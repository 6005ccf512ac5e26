#include "kernels/warp/warp_kernel.h"

namespace warpline::kernels {
namespace {

template <typename T, int kChannels, typename Job>
__global__ void __launch_bounds__(kBlockThreads) warp(Grid<Job> grid) {
  const Job& job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  const int x = block % job.tiles_across() * Job::kTileWidth + threadIdx.x % Job::kTileWidth;
  const int y =
      block / job.tiles_across() % job.tiles_down() * Job::kTileHeight + threadIdx.x / Job::kTileWidth;
  const std::int64_t picture = block / job.tiles_across() / job.tiles_down();
  if (x >= job.width || y >= job.height) return;
  const math::Sampling& sampling = job.sampling;
  const T* source =
      static_cast<const T*>(job.source) + picture * sampling.width * sampling.height * kChannels;
  T* pixel = static_cast<T*>(job.destination) + ((picture * job.height + y) * job.width + x) * kChannels;
  math::Sampler<T, kChannels>(sampling, source).sample(job.map.at(x, job.map.row(y)), pixel);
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
