#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/common/stages.h"

namespace warpline::kernels {

/// A grid runs many jobs of different sizes in one launch. Each job has a member `first_block`, rising from
/// 0, and owns the blocks from there to the next job's.
template <typename Job>
struct Grid {
  /// The jobs lie in device memory.
  const Job* jobs;
  int job_count;
  unsigned blocks;
};

inline constexpr int kBlockThreads = 256;

#ifdef __CUDACC__
template <typename Job>
__device__ __forceinline__ const Job& job_of_block(const Grid<Job>& grid) {
  // Each step of a search waits for memory, and jobs are often of one size.
  const int guess = min(static_cast<int>(__fdividef((blockIdx.x + 0.5F) * grid.job_count, grid.blocks)),
                        grid.job_count - 1);
  const unsigned first = grid.jobs[guess].first_block;
  const unsigned end = guess + 1 < grid.job_count ? grid.jobs[guess + 1].first_block : grid.blocks;
  if (first <= blockIdx.x && blockIdx.x < end) return grid.jobs[guess];
  return grid
      .jobs[math::last_at_most(grid.job_count, blockIdx.x, [&](int i) { return grid.jobs[i].first_block; })];
}

/// Copies a job to shared memory, where its members are quick to read again. One warp calls it.
template <typename Job>
__device__ __forceinline__ void share_job(const Job& job, Job& shared) {
  static_assert(sizeof(Job) % 8 == 0);
  for (unsigned i = threadIdx.x % 32; i < sizeof(Job) / 8; i += 32)
    reinterpret_cast<std::uint64_t*>(&shared)[i] = reinterpret_cast<const std::uint64_t*>(&job)[i];
  __syncwarp();
}
#endif

}  // namespace warpline::kernels
