#pragma once

#include <cuda_runtime_api.h>

#include "kernels/align/align.h"

namespace warpline::kernels {

struct AlignBatch {
  /// In device memory.
  const math::AlignProblem* problems;
  int count;
};

/// From the features to the tables that are to be fitted.
cudaError_t launch_matching(const AlignBatch& batch, cudaStream_t stream);
/// From those fits to the alignments.
cudaError_t launch_refinement(const AlignBatch& batch, cudaStream_t stream);

}  // namespace warpline::kernels
