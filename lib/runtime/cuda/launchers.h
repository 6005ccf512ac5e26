#pragma once

#include <span>

#include "graph/program.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {

struct DeviceArray {
  Layout layout;
  void* data = nullptr;
};

/// One action of one item, with its memory on the device. As on the host, a launcher may shrink an
/// output's layout.
struct Call {
  const Action* action;
  const DeviceArray* input;
  /// Null unless the action has a second input.
  const DeviceArray* second;
  std::span<DeviceArray> outputs;

  const void* second_data() const { return second != nullptr ? second->data : nullptr; }
};

/// Enough blocks for the last round of them to matter little.
inline int plenty_of_blocks(const Stream& stream) {
  return 32 * stream.device().multiprocessors();
}

/// Queues calls whose actions are all of one type, in few launches.
using Launcher = void (*)(Stream& stream, std::span<const Call> calls);

void launch_align(Stream& stream, std::span<const Call> calls);
void launch_aligned_warp(Stream& stream, std::span<const Call> calls);
void launch_argmax(Stream& stream, std::span<const Call> calls);
void launch_boxes(Stream& stream, std::span<const Call> calls);
void launch_convert(Stream& stream, std::span<const Call> calls);
void launch_dct(Stream& stream, std::span<const Call> calls);
void launch_field(Stream& stream, std::span<const Call> calls);
void launch_fit(Stream& stream, std::span<const Call> calls);
void launch_gather(Stream& stream, std::span<const Call> calls);
void launch_gradient(Stream& stream, std::span<const Call> calls);
void launch_multiply(Stream& stream, std::span<const Call> calls);
void launch_plain_warp(Stream& stream, std::span<const Call> calls);
void launch_resample(Stream& stream, std::span<const Call> calls);
void launch_runs(Stream& stream, std::span<const Call> calls);
void launch_spectrum(Stream& stream, std::span<const Call> calls);
void launch_transpose(Stream& stream, std::span<const Call> calls);
void launch_warp(Stream& stream, std::span<const Call> calls);

Launcher launcher_for(const Action& action);

/// These throw InputError if this machine lacks something that the program or the action needs.
void check_runnable(const CudaDevice& device, const Program& program);
void check_dct(const CudaDevice& device, const Action& action);
void check_spectrum(const CudaDevice& device, const Action& action);

}  // namespace warpline::gpu
