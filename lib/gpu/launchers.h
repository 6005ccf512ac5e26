#pragma once

#include <span>

#include "core/program.h"
#include "gpu/stream.h"

namespace warpline {
class DctAction;
}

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
  std::span<DeviceArray> outputs;
};

/// Queues calls whose actions are all of one type, in a fixed number of launches.
using Launcher = void (*)(Stream& stream, std::span<const Call> calls);

void launch_convert(Stream& stream, std::span<const Call> calls);
void launch_dct(Stream& stream, std::span<const Call> calls);
void launch_gather(Stream& stream, std::span<const Call> calls);
void launch_resample(Stream& stream, std::span<const Call> calls);

Launcher launcher_for(const Action& action);

/// Throws InputError if this machine lacks something that the program needs.
void check_runnable(const CudaDevice& device, const Program& program);
void check_dct(const CudaDevice& device, const DctAction& action);

}  // namespace warpline::gpu
