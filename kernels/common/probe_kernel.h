#pragma once

#include <cuda_runtime_api.h>

namespace warpline::kernels {

/// Loads an empty kernel on the current GPU. All kernels are built for the same architectures, so this fails
/// where any would: with no machine code for that GPU, and no PTX that its driver can compile.
cudaError_t load_probe();

}  // namespace warpline::kernels
