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
/// Each step of a search waits for memory, and jobs are often of one size. So this job is tried first.
template <typename Job>
__device__ __forceinline__ int likely_job(const Grid<Job>& grid) {
  return min(static_cast<int>(__fdividef((blockIdx.x + 0.5F) * grid.job_count, grid.blocks)),
             grid.job_count - 1);
}

template <typename Job>
__device__ __forceinline__ const Job& job_of_block(const Grid<Job>& grid) {
  const int guess = likely_job(grid);
  const unsigned first = grid.jobs[guess].first_block;
  const unsigned end = guess + 1 < grid.job_count ? grid.jobs[guess + 1].first_block : grid.blocks;
  if (first <= blockIdx.x && blockIdx.x < end) return grid.jobs[guess];
  return grid
      .jobs[math::last_at_most(grid.job_count, blockIdx.x, [&](int i) { return grid.jobs[i].first_block; })];
}

/// Copies the block's job to shared memory, where its members are quick to read again. One warp calls it.
template <typename Job>
__device__ __forceinline__ void share_job(const Grid<Job>& grid, Job& shared) {
  static_assert(sizeof(Job) % 8 == 0);
  constexpr int kWords = sizeof(Job) / 8;
  constexpr int kRounds = (kWords + 31) / 32;
  const int lane = threadIdx.x % 32;
  std::uint64_t words[kRounds];
  const auto load = [&](const Job& job) {
    for (int i = 0; i < kRounds; ++i)
      words[i] = __ldg(reinterpret_cast<const std::uint64_t*>(&job) + min(lane + 32 * i, kWords - 1));
  };
  // The likely job arrives while the guess is checked.
  const Job& likely = grid.jobs[likely_job(grid)];
  load(likely);
  if (const Job& job = job_of_block(grid); &job != &likely) load(job);
  for (int i = 0; i < kRounds; ++i) {
    if (lane + 32 * i < kWords) reinterpret_cast<std::uint64_t*>(&shared)[lane + 32 * i] = words[i];
  }
  __syncwarp();
}
#endif

}  // namespace warpline::kernels
