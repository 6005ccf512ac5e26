#pragma once

#include <memory>
#include <vector>

#include "core/step.h"
#include "warpline/batch.h"

namespace warpline {

using Steps = std::vector<std::unique_ptr<const Step>>;

/// Checks the options and loads each step's constants. Throws UsageError.
Steps make_steps(const std::vector<StepOptions>& options, std::uint64_t max_pixels);

}  // namespace warpline
