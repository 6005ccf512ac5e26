#pragma once

#include "graph/step.h"

// Kernels know pictures of up to four channels. A picture of more goes through a step as a batch that has one
// gray plane for each of its bands.

namespace warpline {

/// Plans a step that `treats_channels_alone`, by planes if the input has too many. Throws InputError.
StepPlan plan_by_bands(Program& program, const Step& step, const StepTraits& traits, const StepInput& input);

}  // namespace warpline
