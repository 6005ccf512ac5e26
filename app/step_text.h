#pragma once

#include <string_view>

#include "warpline/batch.h"

namespace warpline::app {

/// Reads an operation and its own options, as in "resize --size 64x64". Throws UsageError.
StepOptions parse_step(std::string_view text, const BatchOptions& batch);

}  // namespace warpline::app
