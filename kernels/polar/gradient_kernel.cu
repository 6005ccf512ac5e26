#include "kernels/polar/field_kernel.cuh"
#include "kernels/polar/gradient_kernel.h"

namespace warpline::kernels {
namespace {

constexpr int kWidth = GradientJob::kTileWidth;
constexpr int kHeight = GradientJob::kTileHeight;
/// The block's threads are this many rows of a tile's width.
constexpr int kBands = kBlockThreads / kWidth;

/// Stages a tile's gray with a rim of one pixel. Each thread then walks down a column of one band.
template <typename Sample, int kChannels, bool kToPairs>
__global__ void __launch_bounds__(kBlockThreads) gradient(Grid<GradientJob> grid) {
  using Sum = math::SobelSum<Sample>;
  using Real = math::GradientReal<Sample>;
  __shared__ Sum gray[kHeight + 2][kWidth + 2];
  const GradientJob& job = job_of_block(grid);
  const int width = job.gradient.width;
  const int height = job.gradient.height;
  const unsigned block = blockIdx.x - job.first_block;
  const int left = block % job.tiles_across() * kWidth;
  const int top = block / job.tiles_across() % job.tiles_down() * kHeight;
  const std::int64_t first_row = std::int64_t{block / job.tiles_across() / job.tiles_down()} * height;
  const int column = threadIdx.x % kWidth;
  const int band = threadIdx.x / kWidth;

  const int pitch = width * kChannels;
  const Sample* picture = static_cast<const Sample*>(job.gradient.source) + first_row * pitch;
  __builtin_assume(__isGlobal(picture));
  const auto stage = [&](int x, int y, auto is_inside) {
    const int row = is_inside.kValue != 0 ? top + y - 1 : math::mirrored(top + y - 1, height);
    gray[y][x] = math::gray_of<kChannels>(picture + math::mirrored(left + x - 1, width) * kChannels +
                                          std::int64_t{row} * pitch);
  };
  const auto stage_column = [&](auto is_inside) {
#pragma unroll
    for (int y = 0; y < kHeight + 2; y += kBands) stage(column + 1, y + band, is_inside);
  };
  top > 0 && top + kHeight < height ? stage_column(math::Count<1>{}) : stage_column(math::Count<0>{});
  if (threadIdx.x < 2 * (kHeight + 2))
    stage(threadIdx.x % 2 * (kWidth + 1), threadIdx.x / 2, math::Count<0>{});
  __syncthreads();
  if (left + column >= width) return;

  constexpr int kRows = kHeight / kBands;
  const int rows = height - top - band * kRows;
  const auto row_at = [&](int y) {
    const Sum* three = &gray[band * kRows + y][column];
    return math::SobelRow<Sum>::of(three[0], three[1], three[2]);
  };
  const FieldCursor<Real, kToPairs> to(job.gradient.to, first_row + top + band * kRows, left + column);
  const std::int64_t to_pitch = job.gradient.to.pitch;
  const math::AngleScale<Real> scale = job.scales.in(math::Tag<Real>{});
  math::SobelRow<Sum> above = row_at(0);
  math::SobelRow<Sum> own = row_at(1);
#pragma unroll
  for (int y = 0; y < kRows; ++y) {
    const math::SobelRow<Sum> below = row_at(y + 2);
    const math::Pair<Real> polar = math::sobel_polar<Sample>(above, own, below, scale);
    if (y < rows) to.store_at(y * to_pitch, polar);
    above = own;
    own = below;
  }
}

}  // namespace

cudaError_t launch(const Grid<GradientJob>& grid, const GradientJob& like, cudaStream_t stream) {
  math::visit_gradient_kind(like.gradient, [&](auto sample, auto channels) {
    using Sample = typename decltype(sample)::Type;
    constexpr int kChannels = decltype(channels)::kValue;
    const auto kernel =
        like.gradient.to.step == 2 ? gradient<Sample, kChannels, true> : gradient<Sample, kChannels, false>;
    kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
