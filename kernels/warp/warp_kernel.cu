#include "kernels/warp/sampler.h"
#include "kernels/warp/warp_kernel.h"

namespace warpline::kernels {
namespace {

template <typename T, int kChannels, int kRadius, typename Job>
__global__ void __launch_bounds__(kBlockThreads, kRadius* kChannels * sizeof(T) <= 6 ? 4 : 3)
    warp(Grid<Job> grid) {
  __shared__ Job job;
  if (threadIdx.x < 32) share_job(grid, job);
  __syncthreads();
  const PictureTiles::Tile tile = job.tiles.at(blockIdx.x - job.first_block);
  const int step = job.patch_width;
  const int left = tile.column * step * Job::kPixels;
  const int y = tile.row * (kBlockThreads >> __ffs(step / 2)) + (threadIdx.x >> __ffs(step / 2));
  const std::int64_t picture = tile.picture;
  if (y >= job.height) return;
  const math::Sampling& sampling = job.sampling;
  const T* source =
      static_cast<const T*>(job.source) + picture * sampling.width * sampling.height * kChannels;
  T* row = static_cast<T*>(job.destination) + (picture * job.height + y) * job.width * kChannels;
  __builtin_assume(__isGlobal(source) && __isGlobal(row));
  const auto shared = job.map.row(y);
  const int end = min(left + step * Job::kPixels, job.width);
  const bool antialias = sampling.antialias;
#pragma unroll 1
  for (int x = left + (threadIdx.x & (step - 1)); x < end; x += step)
    math::Sampler<T, kChannels, kRadius>(sampling, source)
        .sample(job.map.at(x, shared, antialias), row + x * kChannels);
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
