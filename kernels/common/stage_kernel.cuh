#pragma once

#include <type_traits>

#include "kernels/common/stage_kernel.h"
#include "kernels/common/teams.cuh"

namespace warpline::kernels {

/// A limit of 0 leaves the choice to the compiler.
template <typename Stage, typename = void>
constexpr int kGroupsAtOnce = 0;
template <typename Stage>
constexpr int kGroupsAtOnce<Stage, std::void_t<decltype(Stage::kGroupsAtOnce)>> = Stage::kGroupsAtOnce;

// Nothing that a stage stores is a job, so what it loads from one may stay in registers.
template <typename Stage, typename Job>
__global__ void __launch_bounds__(Stage::kThreads, kGroupsAtOnce<Stage>)
    run_stage(const Job* __restrict__ jobs, Grid<StageShare> grid) {
  __shared__ typename Stage::Shared shared;
  const StageShare& share = job_of_block(grid);
  Stage::run(BlockTeam<Stage::kThreads>(), shared, jobs[&share - grid.jobs], blockIdx.x - share.first_block);
}

template <typename Job, typename... Stage>
cudaError_t launch_each(math::Stages<Stage...>, const Job* jobs, const Grid<StageShare>* grid,
                        cudaStream_t stream) {
  ((run_stage<Stage><<<grid->blocks, Stage::kThreads, 0, stream>>>(jobs, *grid), ++grid), ...);
  return cudaGetLastError();
}

template <typename StageList, typename Job>
cudaError_t launch_stages(const Job* jobs, const Grid<StageShare>* grids, cudaStream_t stream) {
  return launch_each(StageList(), jobs, grids, stream);
}

}  // namespace warpline::kernels

#define WARPLINE_STAGE_KERNELS(StageList, Job)                      \
  template cudaError_t warpline::kernels::launch_stages<StageList>( \
      const Job*, const warpline::kernels::Grid<warpline::kernels::StageShare>*, cudaStream_t)
