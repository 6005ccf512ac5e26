#include "kernels/audit/survey_kernel.h"
#include "kernels/common/warp_sums.cuh"

namespace warpline::kernels {
namespace {

using math::SurveySums;
using math::SurveyTiles;

constexpr int kWarps = kBlockThreads / 32;

/// Leaves the block's total of `own[i]` with thread i. The order of the sums is fixed.
template <typename Total, typename T, int N>
__device__ Total block_totals(const T (&own)[N]) {
  __shared__ T of_warps[kWarps][N];
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const T total = warp_total(own[i]);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][i] = total;
  }
  __syncthreads();
  Total total = 0;
  for (int warp = 0; warp < kWarps && threadIdx.x < N; ++warp) total += of_warps[warp][threadIdx.x];
  return total;
}

/// A lane goes down one column, and has the gray of the columns beside it from its neighbours.
template <int kChannels>
__global__ void __launch_bounds__(kBlockThreads) survey(Grid<SurveyJob> grid) {
  constexpr int kRowsAtOnce = 8;
  const SurveyJob job = job_of_block(grid);
  const int width = job.tiles.width;
  const int height = job.tiles.height;
  const unsigned tile = blockIdx.x - job.first_block;
  const int lane = threadIdx.x % 32;
  const int x = tile % job.tiles.across() * SurveyTiles::kColumns +
                threadIdx.x / 32 * SurveyTiles::kWarpColumns + lane - 1;
  const int top = tile / job.tiles.across() * SurveyTiles::kRows;
  const bool is_own = lane > 0 && lane <= SurveyTiles::kWarpColumns && x < width;
  const int bottom = x - lane + 1 < width ? min(top + SurveyTiles::kRows, height) : top;
  const std::uint8_t* column = job.source + math::mirrored(x, width) * kChannels;
  __builtin_assume(__isGlobal(column));

  using Pixel = std::uint8_t[kChannels];
  const auto load = [&](int y, Pixel& pixel) {
    const std::uint8_t* from = column + std::int64_t{math::mirrored(y, height)} * (width * kChannels);
#pragma unroll
    for (int c = 0; c < kChannels; ++c) pixel[c] = from[c];
  };
  // A warp's sums fit 31 bits.
  int sums[SurveySums::kCount] = {};
  Pixel rows[kRowsAtOnce + 1];
  load(top - 1, rows[0]);
  int above = math::gray_of<kChannels>(rows[0]);
  load(top, rows[0]);
  int middle = math::gray_of<kChannels>(rows[0]);
  for (int first = top; first < bottom; first += kRowsAtOnce) {
#pragma unroll
    for (int i = 1; i <= kRowsAtOnce; ++i) load(first + i, rows[i]);
#pragma unroll
    for (int i = 0; i < kRowsAtOnce; ++i) {
      const int below = math::gray_of<kChannels>(rows[i + 1]);
      const int laplacian =
          above + below + __shfl_up_sync(~0U, middle, 1) + __shfl_down_sync(~0U, middle, 1) - 4 * middle;
      if (is_own && first + i < bottom) {
        job.gray[std::int64_t{first + i} * width + x] = middle;
#pragma unroll
        for (int c = 0; c < kChannels; ++c) {
          sums[SurveySums::kSamples + c] += rows[i][c];
          sums[SurveySums::kSquares + c] += rows[i][c] * rows[i][c];
        }
        sums[SurveySums::kLaplacian] += laplacian;
        sums[SurveySums::kLaplacianSquares] += laplacian * laplacian;
      }
      above = middle;
      middle = below;
    }
#pragma unroll
    for (int c = 0; c < kChannels; ++c) rows[0][c] = rows[kRowsAtOnce][c];
  }
  const auto total = block_totals<std::int64_t>(sums);
  if (threadIdx.x < SurveySums::kCount) job.sums[tile].values[threadIdx.x] = total;
}

__global__ void __launch_bounds__(kBlockThreads) summarise(Grid<SummaryJob> grid) {
  const SummaryJob& job = job_of_block(grid);
  std::int64_t sums[SurveySums::kCount] = {};
  for (std::int64_t tile = threadIdx.x; tile < job.tiles; tile += kBlockThreads) {
#pragma unroll
    for (int i = 0; i < SurveySums::kCount; ++i) sums[i] += job.sums[tile].values[i];
  }
  const auto total = block_totals<std::int64_t>(sums);
  if (threadIdx.x < SurveySums::kCount) job.survey->sums.values[threadIdx.x] = total;
  if (threadIdx.x >= 32) return;
  const std::uint64_t high = __ballot_sync(~0U, math::hash_bit(job.coefficients, 31 - threadIdx.x));
  const std::uint64_t low = __ballot_sync(~0U, math::hash_bit(job.coefficients, 63 - threadIdx.x));
  if (threadIdx.x == 0) job.survey->hash = high << 32U | low;
}

__global__ void __launch_bounds__(kBlockThreads) sum_moments(Grid<MomentsJob> grid) {
  const MomentsJob& job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  // The channels of one stretch run together, and so share it in the cache.
  const unsigned channel = block % job.channels;
  const unsigned part = block / job.channels;
  math::LevelMoments own{};
  math::visit_sample_type(job.type, [&](auto type) {
    const auto* samples = static_cast<const typename decltype(type)::Type*>(job.source) + channel;
    const std::int64_t end = job.pixels * (part + 1) / math::kMomentParts;
#pragma unroll 4
    for (std::int64_t i = job.pixels * part / math::kMomentParts + threadIdx.x; i < end; i += kBlockThreads)
      own.add(samples[i * job.channels]);
  });
  const double sums[] = {own.count, own.sum, own.squares};
  const auto total = block_totals<double>(sums);
  math::LevelMoments& moments = job.moments[channel * math::kMomentParts + part];
  if (threadIdx.x < 3)
    (threadIdx.x == 0 ? moments.count : threadIdx.x == 1 ? moments.sum : moments.squares) = total;
}

}  // namespace

cudaError_t launch(const Grid<SurveyJob>& grid, const SurveyJob& like, cudaStream_t stream) {
  math::visit_channels(like.channels, [&](auto channels) {
    survey<decltype(channels)::kValue><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  });
  return cudaGetLastError();
}

cudaError_t launch(const Grid<SummaryJob>& grid, cudaStream_t stream) {
  summarise<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<MomentsJob>& grid, cudaStream_t stream) {
  sum_moments<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
