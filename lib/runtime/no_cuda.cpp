#include <fmt/format.h>

#include "runtime/cuda.h"

namespace warpline {

std::string cuda_release() {
  return {};
}

CudaGpus cuda_gpus() {
  return {{}, "this build is CPU-only; install the CUDA Toolkit and build again"};
}

std::shared_ptr<Device> start_cuda_device(int index, std::size_t /*staging_bytes*/) {
  throw DeviceError(fmt::format("cuda:{} is not available: {}", index, cuda_gpus().why_none));
}

std::shared_ptr<Device> shared_cuda_device(int index) {
  return start_cuda_device(index, 0);
}

int current_cuda_device() {
  throw DeviceError(cuda_gpus().why_none);
}

std::unique_ptr<CallerStream> open_stream(const std::shared_ptr<Device>& /*device*/,
                                          std::optional<void*> /*borrowed*/) {
  throw DeviceError(cuda_gpus().why_none);
}

void queue_field_conversion(const FieldConversion& /*conversion*/, void* /*stream*/) {
  throw DeviceError(cuda_gpus().why_none);
}

}  // namespace warpline
