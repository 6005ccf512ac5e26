#pragma once

#include <memory>

#include "graph/step.h"
#include "warpline/batch.h"

namespace warpline {

/// Checks the options. Throws UsageError.
std::unique_ptr<const Step> make_step(const StepOptions& options, std::uint64_t max_pixels);

}  // namespace warpline
