#pragma once

#include <span>
#include <string>

#include "core/step.h"

namespace warpline {

/// All that the options decide of one output's bytes, as text: nothing of paths, devices or other formats,
/// nor of the last step's other labels. Records of `--resume` depend on it, so the text for given options
/// never changes: a new option adds to it only where it is not at its default.
std::string fingerprint(const BatchOptions& options, std::span<const StepOptions> steps,
                        const StepTraits& last_step, Format format, std::size_t label);

}  // namespace warpline
