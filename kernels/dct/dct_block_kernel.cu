#include "kernels/dct/dct_data.cuh"

namespace warpline::kernels {
namespace {

constexpr int kSide = BlockDctJob::kSide;
constexpr int kThreads = BlockDctJob::kThreads;
constexpr int kTiles = BlockDctJob::kTilesDown;

__device__ float dot(const float* matrix_row, const float (&values)[kSide]) {
  float sum = 0;
  for (int n = 0; n < kSide; ++n) sum += matrix_row[n] * values[n];
  return sum;
}

/// A thread transforms a column of samples down, and then makes that column of the results across.
__global__ void __launch_bounds__(kThreads) block_dct(Grid<BlockDctJob> grid) {
  __shared__ __align__(16) float down[2][kSide * kSide];
  __shared__ float halfway[kTiles * kSide][kThreads];
  const BlockDctJob job = job_of_block(grid);
  const unsigned block = blockIdx.x - job.first_block;
  const int pitch = job.width * job.channels;
  const int sample = block % job.blocks_across() * kThreads + threadIdx.x;
  const int top = block / job.blocks_across() % job.blocks_down() * (kTiles * kSide);
  const std::int64_t picture = block / job.blocks_across() / job.blocks_down();
  const std::int64_t start = (picture * job.height + top) * pitch + sample;
  const int rows = sample < pitch ? job.height - top : 0;

  float columns[kTiles][kSide];
  visit_source<float>(job.data, [&](const auto* source) {
#pragma unroll
    for (int y = 0; y < kTiles * kSide; ++y)
      columns[y / kSide][y % kSide] = y < rows ? source[start + std::int64_t{y} * pitch] : 0;
  });
  if (threadIdx.x < 2 * kSide * kSide) {
    down[threadIdx.x / (kSide * kSide)][threadIdx.x % (kSide * kSide)] =
        (threadIdx.x < kSide * kSide ? job.down[0] : job.down[1])[threadIdx.x % (kSide * kSide)];
  }
  const int x = sample / job.channels;
  const float* matrix_row =
      (x < job.width / kSide * kSide ? job.across[0] : job.across[1]) + x % kSide * kSide;
  float across[kSide];
  for (int n = 0; n < kSide; ++n) across[n] = matrix_row[n];
  __syncthreads();

#pragma unroll
  for (int tile = 0; tile < kTiles; ++tile) {
    const float* matrix = down[top + (tile + 1) * kSide <= job.height ? 0 : 1];
    for (int k = 0; k < kSide; ++k)
      halfway[tile * kSide + k][threadIdx.x] = dot(matrix + k * kSide, columns[tile]);
  }
  __syncthreads();

  const int tile_start = threadIdx.x - x % kSide * job.channels;
  visit_destination<float>(job.data, [&](auto* destination, auto convert) {
#pragma unroll 8
    for (int y = 0; y < min(rows, kTiles * kSide); ++y) {
      float row[kSide];
      for (int n = 0; n < kSide; ++n) row[n] = halfway[y][tile_start + n * job.channels];
      destination[start + std::int64_t{y} * pitch] = convert(dot(across, row));
    }
  });
}

}  // namespace

cudaError_t launch(const Grid<BlockDctJob>& grid, cudaStream_t stream) {
  block_dct<<<grid.blocks, kThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
