#include "kernels/resize/resample_pass_kernel.h"

namespace warpline::kernels {
namespace {

__global__ void __launch_bounds__(kBlockThreads) resample_pass(Grid<PassJob> grid) {
  const PassJob& job = job_of_block(grid);
  const std::int64_t pixel = std::int64_t{blockIdx.x - job.first_block} * kBlockThreads + threadIdx.x;
  if (pixel >= job.pixels()) return;
  const std::int64_t line = pixel / job.width;
  const std::int64_t picture = line / job.rows.count;
  const int x = static_cast<int>(pixel - line * job.width);
  const int y = static_cast<int>(line - picture * job.rows.count) + job.rows.first;

  const int output = job.is_across ? x : y;
  const int first = job.axis.windows[output].first;
  const std::int64_t source_line =
      picture * job.source_rows.count + (job.is_across ? y : first) - job.source_rows.first;
  const std::int64_t source_pixel = source_line * job.source_width + (job.is_across ? first : x);
  const std::int64_t stride = job.is_across ? 1 : job.source_width;
  math::visit_filtered_type(job.type, [&](auto type) {
    math::visit_channels(job.channels, [&](auto channels) {
      using T = typename decltype(type)::Type;
      constexpr int kChannels = decltype(channels)::kValue;
      math::resample_pixel<T, kChannels>(
          job.axis, output, static_cast<const T*>(job.source) + source_pixel * kChannels, stride * kChannels,
          static_cast<T*>(job.destination) + pixel * kChannels);
    });
  });
}

}  // namespace

cudaError_t launch(const Grid<PassJob>& grid, cudaStream_t stream) {
  resample_pass<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
