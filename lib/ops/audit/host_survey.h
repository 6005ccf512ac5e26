#pragma once

#include "core/layout.h"
#include "kernels/audit/survey.h"

namespace warpline {

/// Fills `gray` from an 8-bit picture, and returns the sums over all of it.
math::SurveySums survey_on_host(const std::uint8_t* pixels, const Pictures& picture, std::uint8_t* gray);

}  // namespace warpline
