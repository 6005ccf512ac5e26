#include "engine/devices.h"

#include "gpu/cuda.h"
#include "pipeline/paths.h"

namespace warpline {
namespace {

/// The inputs' total size, from an even sample of them.
double estimated_bytes(const std::vector<Input>& inputs) {
  constexpr std::size_t kSamples = 64;
  const std::size_t stride = divide_up(inputs.size(), kSamples);
  double bytes = 0;
  for (std::size_t i = 0; i < inputs.size(); i += stride) {
    if (const auto status = status_of(inputs[i].path)) bytes += static_cast<double>(status->size * stride);
  }
  return bytes;
}

/// The threads decode and encode either way, so a GPU saves only their share of computing, and costs
/// about half a second to start and stop. That pays once each thread has some seconds of work.
bool is_worth_a_gpu(const std::vector<Input>& inputs, int threads) {
  constexpr double kBytesPerThread = 128.0 * kMiB;
  return estimated_bytes(inputs) > kBytesPerThread * threads;
}

}  // namespace

void choose_devices(const DeviceChoice& choice, const std::vector<Input>& inputs, ScheduleOptions& schedule) {
  const std::size_t staging_bytes = schedule.memory_bytes;
  if (choice.kind == DeviceChoice::Kind::cuda) {
    schedule.required_device = start_cuda_device(choice.index, staging_bytes);
  } else if (choice.kind == DeviceChoice::Kind::automatic && is_worth_a_gpu(inputs, schedule.threads)) {
    schedule.optional_device = [staging_bytes] {
      return cuda_gpus().gpus.empty() ? nullptr : start_cuda_device(0, staging_bytes);
    };
  }
}

}  // namespace warpline
