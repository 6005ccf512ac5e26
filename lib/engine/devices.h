#pragma once

#include <future>
#include <vector>

#include "engine/chain.h"
#include "pipeline/discovery.h"
#include "pipeline/scheduler.h"
#include "warpline/batch.h"

namespace warpline {

using StartingDevice = std::future<std::shared_ptr<Device>>;

/// Starts the GPU that `--device` names, if it names one, in the background. Its `get` throws DeviceError.
StartingDevice start_named_device(const DeviceChoice& choice, std::size_t staging_bytes);

/// Sets the schedule's devices for `--device auto`.
void choose_devices(const Chain& chain, const std::vector<Input>& inputs, ScheduleOptions& schedule,
                    BatchObserver& observer);

}  // namespace warpline
