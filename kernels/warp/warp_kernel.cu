#include "kernels/warp/sampler.h"
#include "kernels/warp/warp_kernel.h"

namespace warpline::kernels {
namespace {

template <typename T, int kChannels, int kRadius, typename Job>
__global__ void __launch_bounds__(kBlockThreads, kRadius* kChannels * sizeof(T) <= 6 ? 4 : 3)
    warp(Grid<Job> grid) {
  __shared__ Job job;
  const math::Sampling& sampling = job.sampling;
  if (threadIdx.x < 32) {
    share_job(grid, job);
    // The block's copy of the layers leads to its own pictures.
    if (const unsigned layer = threadIdx.x; layer < job.layers.count) {
      const std::int64_t skipped =
          std::int64_t{job.tiles.at(blockIdx.x - job.first_block).picture} * kChannels;
      math::Layers& layers = job.layers;
      layers.sources[layer] =
          static_cast<const T*>(layers.sources[layer]) + skipped * sampling.width * sampling.height;
      layers.destinations[layer] =
          static_cast<T*>(layers.destinations[layer]) + skipped * job.width * job.height;
    }
  }
  __syncthreads();
  const PictureTiles::Tile tile = job.tiles.at(blockIdx.x - job.first_block);
  const int step = job.patch_width;
  const int left = tile.column * step * Job::kPixels;
  const int y = tile.row * (kBlockThreads >> __ffs(step / 2)) + (threadIdx.x >> __ffs(step / 2));
  if (y >= job.height) return;
  const math::Sampler<T, kChannels, kRadius, most_layers(sizeof(T))> sampler(sampling, job.layers);
  const std::int64_t row = std::int64_t{y} * job.width * kChannels;
  const auto shared = job.map.row(y);
  const int end = min(left + step * Job::kPixels, job.width);
  const bool antialias = sampling.antialias;
#pragma unroll 1
  for (int x = left + (threadIdx.x & (step - 1)); x < end; x += step)
    sampler.sample(job.map.at(x, shared, antialias), row + x * kChannels);
}

}  // namespace

template <typename Map>
cudaError_t launch(const Grid<WarpJob<Map>>& grid, const WarpJob<Map>& like, cudaStream_t stream) {
  math::visit_sample_type(like.sampling.type, [&](auto type) {
    math::visit_channels(like.sampling.channels, [&](auto channels) {
      like.sampling.visit_radius([&](auto radius) {
        warp<typename decltype(type)::Type, decltype(channels)::kValue, decltype(radius)::kValue>
            <<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
      });
    });
  });
  return cudaGetLastError();
}

template cudaError_t launch(const Grid<WarpJob<math::PerspectiveMap>>&, const WarpJob<math::PerspectiveMap>&,
                            cudaStream_t);
template cudaError_t launch(const Grid<WarpJob<math::PolarMap>>&, const WarpJob<math::PolarMap>&,
                            cudaStream_t);

}  // namespace warpline::kernels
