#pragma once

#include <span>
#include <string>

#include "warpline/batch.h"

namespace warpline {

/// Returns, as text, all that the options decide of one output's bytes. It says nothing of paths, devices or
/// other formats, nor of the last step's other labels. The records of resumed runs depend on it, so the text
/// for given options changes only with the version of the results. `input_chooses` is true for an input whose
/// Storage decides what the options leave open.
std::string fingerprint(const BatchOptions& options, std::span<const StepOptions> steps, Format format,
                        std::size_t label, bool input_chooses);

}  // namespace warpline
