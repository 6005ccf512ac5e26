#pragma once

#include <cuda_runtime_api.h>

#include "kernels/align/align.h"

namespace warpline::kernels {

struct AlignBatch {
  /// The problems lie in device memory.
  const math::AlignProblem* problems;
  int count;
};

/// Matches the features, and fills the tables of matches that are then fitted.
cudaError_t launch_matching(const AlignBatch& batch, cudaStream_t stream);
/// Checks those fits, refines them with patches, and stores the alignments.
cudaError_t launch_refinement(const AlignBatch& batch, cudaStream_t stream);

}  // namespace warpline::kernels
