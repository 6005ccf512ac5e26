#pragma once

#include <string>
#include <vector>

#include "ops/homography/fit_action.h"

namespace warpline {

/// The fits in the outputs of `action`. `masks` is null if they are not wanted.
std::vector<HomographyFit> read_fits(const FitAction& action, const Payload& results, const Payload* masks);

/// One JSON object, on one line.
std::string json_of(const HomographyFit& fit, bool with_mask);

/// Three rows of three numbers.
std::string json_of(const Homography& matrix);

}  // namespace warpline
