#pragma once

#include "kernels/common/grid.h"
#include "kernels/jpeg/jpeg_decode.h"
#include "kernels/jpeg/jpeg_encode.h"

namespace warpline::kernels {

/// Tells where a job's groups start in the grid of one stage.
struct StageShare {
  unsigned first_block;
};

// Each launch takes the jobs in device memory, and a grid for each stage with an entry for each job.
cudaError_t launch(math::jpeg::Decoding, const math::jpeg::DecodeJob* jobs, const Grid<StageShare>* grids,
                   cudaStream_t stream);
cudaError_t launch(math::jpeg::Measuring, const math::jpeg::EncodeJob* jobs, const Grid<StageShare>* grids,
                   cudaStream_t stream);
cudaError_t launch(math::jpeg::Emitting, const math::jpeg::EncodeJob* jobs, const Grid<StageShare>* grids,
                   cudaStream_t stream);

}  // namespace warpline::kernels
