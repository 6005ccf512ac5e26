#pragma once

#include "ops/steps.h"

namespace warpline {

/// Returns the step that a call of `command` describes, with any file that stands for a value loaded.
/// `arguments` may hold the batch's too. Throws UsageError.
StepOptions read_step(const StepCommand& command, const Arguments& arguments, const BatchOptions& batch);

}  // namespace warpline
