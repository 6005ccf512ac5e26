#pragma once

#include "data/files/file_writer.h"
#include "engine/spanning/survey.h"

namespace warpline {

/// Aligns the frames of the inputs if there is a `survey`, combines them, writes the picture, and tells of
/// each input.
void combine_inputs(const OuterRun& outer, const CombineOptions& options, const Survey* survey,
                    const std::vector<Input>& inputs, const Destination& to);

}  // namespace warpline
