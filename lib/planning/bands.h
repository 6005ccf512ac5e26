#pragma once

#include "graph/step.h"

// Kernels know pictures of up to four channels. A picture of more goes through a step as a batch that has one
// gray plane for each of its bands.

namespace warpline {

/// Plans a step that `treats_channels_alone`, by planes if the input has too many. Throws InputError.
StepPlan plan_by_bands(Program& program, const Step& step, const StepTraits& traits, const StepInput& input);

/// Marks an array that a step made of the picture in `source` as a picture too, if it has that size and still
/// too many channels for colours. That is all that it could be.
void keep_as_bands(Program& program, Slot source, Slot result);

}  // namespace warpline
