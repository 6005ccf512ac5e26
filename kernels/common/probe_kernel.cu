#include "kernels/common/probe_kernel.h"

namespace warpline::kernels {
namespace {

__global__ void probe() {}

}  // namespace

cudaError_t load_probe() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, probe);
}

}  // namespace warpline::kernels
