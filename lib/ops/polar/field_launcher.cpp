#include "kernels/polar/gradient_kernel.h"
#include "ops/polar/gradient_action.h"
#include "runtime/cuda.h"
#include "runtime/cuda/stream.h"

namespace warpline {
namespace gpu {
namespace {

void launch_field(Stream& stream, Calls<FieldAction> calls) {
  std::vector<kernels::FieldJob> jobs;
  for (const auto& call : calls) {
    jobs.emplace_back(call.action.bind(call.input->data, call.second_data(), call.outputs.front().data,
                                       call.outputs.back().data));
  }
  stream.run_by_kind(std::move(jobs));
}

void launch_gradient(Stream& stream, Calls<GradientAction> calls) {
  std::vector<kernels::GradientJob> jobs;
  for (const auto& call : calls) {
    const GradientAction& action = call.action;
    jobs.push_back({action.bind(call.input->layout, call.input->data, call.outputs.front().data,
                                call.outputs.back().data),
                    kernels::AngleScales(action.angles())});
  }
  stream.run_by_kind(std::move(jobs));
}

}  // namespace

template <>
Launcher<FieldAction> launcher_for() {
  return {launch_field};
}

template <>
Launcher<GradientAction> launcher_for() {
  return {launch_gradient};
}

}  // namespace gpu

void queue_field_conversion(const FieldConversion& conversion, void* stream) try {
  auto* queue = static_cast<cudaStream_t>(stream);
  const kernels::FieldJob job(conversion);
  if (job.blocks() > INT_MAX) throw DeviceError("the field has more rows than one launch takes");
  void* memory = nullptr;
  gpu::check(cudaMallocAsync(&memory, sizeof(job), queue), "allocating");
  const gpu::Stream::Scratch copy(memory,
                                  [queue](void* data) { gpu::check_later(cudaFreeAsync(data, queue)); });
  // A copy from pageable memory has read its source by the time it returns.
  gpu::check(cudaMemcpyAsync(memory, &job, sizeof(job), cudaMemcpyHostToDevice, queue), "uploading");
  gpu::check(launch({static_cast<const kernels::FieldJob*>(memory), 1, static_cast<unsigned>(job.blocks())},
                    job, queue),
             "launching a kernel");
} catch (const DeviceOutOfMemory& error) {
  throw DeviceError(error.what());
}

}  // namespace warpline
