#pragma once

#include <cuda_runtime_api.h>

#include "kernels/homography/fit_problem.h"

namespace warpline::kernels {

struct FitBatch {
  /// In device memory. All have the precision `is_f64`.
  const math::FitProblem* problems;
  int count;
  bool is_f64;
  /// The greatest of any problem.
  std::uint32_t most_samples;
  /// Enough blocks to fill the device, which the problems' searches share.
  int plenty_of_blocks;
};

/// Queues every stage. The host does not wait between rounds: a problem that is done passes over the later
/// ones.
cudaError_t launch(const FitBatch& batch, cudaStream_t stream);

}  // namespace warpline::kernels
