#pragma once

#include <future>
#include <vector>

#include "data/input.h"
#include "data/progress.h"
#include "planning/chain.h"
#include "runtime/scheduler.h"
#include "warpline/batch.h"

namespace warpline {

using StartingDevice = std::future<std::shared_ptr<Device>>;

/// Starts the GPU that the `device` option names, if it names one, in the background. Its `get` throws
/// DeviceError.
StartingDevice start_named_device(const DeviceChoice& choice, std::size_t staging_bytes);

/// What a run that chooses its device may do with a GPU.
enum class GpuUse {
  never,
  /// The bytes are the same on both, so they share the work, if enough of it is left.
  beside_cpu,
  /// Floats may differ between devices, so neither timing, a shard nor a resumed run may decide which of them
  /// computes an input.
  for_all,
};

/// `inputs` are all those of the run, before a shard is taken.
GpuUse gpu_use_for(const Chain& chain, const std::vector<Input>& inputs, int threads);

/// Sets the schedule's devices for the inputs that are `left` to do.
void choose_devices(GpuUse use, const Chain& chain, const std::vector<Input>& inputs, const Indices& left,
                    ScheduleOptions& schedule, Progress& progress);

}  // namespace warpline
