#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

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
  int low = 0;
  for (int count = grid.job_count; count > 1;) {
    const int half = count / 2;
    if (grid.jobs[low + half].first_block <= blockIdx.x) low += half;
    count -= half;
  }
  return grid.jobs[low];
}
#endif

}  // namespace warpline::kernels
