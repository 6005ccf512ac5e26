#pragma once

#include <cuda_runtime_api.h>

#include "kernels/homography/fit_problem.h"

namespace warpline::kernels {

struct FitBatch {
  /// The problems lie in device memory. All have the precision `is_f64`.
  const math::FitProblem* problems;
  int count;
  bool is_f64;
  /// No problem of the batch may draw more samples than this.
  std::uint32_t most_samples;
  /// This is the setting of all the problems.
  bool stands_alone;
  /// This many blocks fill the device. The problems' searches share them.
  int plenty_of_blocks;
};

/// Queues every stage. The host does not wait between rounds: a problem that is done passes over the later
/// ones.
cudaError_t launch(const FitBatch& batch, cudaStream_t stream);

}  // namespace warpline::kernels
