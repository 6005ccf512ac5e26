#pragma once

#include <span>
#include <string>

#include "graph/step.h"

namespace warpline {

/// All that the options decide of one output's bytes, as text: nothing of paths, devices or other formats,
/// nor of the last step's other labels. Records of `--resume` depend on it, so the text for given options
/// changes only with the version of the results: a new option adds to it only where it is not at its default.
/// `input_chooses` is for an input whose Storage chooses what the options leave open.
std::string fingerprint(const BatchOptions& options, std::span<const StepOptions> steps, Format format,
                        std::size_t label, bool input_chooses);

}  // namespace warpline
