#pragma once

#include "kernels/common/grid.h"
#include "kernels/common/stages.h"

namespace warpline::kernels {

/// Tells where a job's groups start in the grid of one stage.
struct StageShare {
  unsigned first_block;
};

/// Takes the jobs in device memory, and a grid for each stage with an entry for each job. A .cu file
/// instantiates this for each list of stages, with the definition in stage_kernel.cuh.
template <typename StageList, typename Job>
cudaError_t launch_stages(const Job* jobs, const Grid<StageShare>* grids, cudaStream_t stream);

}  // namespace warpline::kernels
