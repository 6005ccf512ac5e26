#pragma once

#include <vector>

#include "engine/chain.h"
#include "pipeline/discovery.h"
#include "pipeline/scheduler.h"
#include "warpline/batch.h"

namespace warpline {

/// Sets the schedule's devices from `--device`. A required GPU is started here: throws DeviceError.
void choose_devices(const DeviceChoice& choice, const Chain& chain, const std::vector<Input>& inputs,
                    ScheduleOptions& schedule, BatchObserver& observer);

}  // namespace warpline
