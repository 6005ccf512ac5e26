#pragma once

#include <string>
#include <vector>

#include "ops/homography/fit_action.h"

namespace warpline {

/// With no mask.
HomographyFit fit_of(const math::FitResult& result, std::int64_t matches);

/// The fits in the outputs of `action`. `masks` is null if they are not wanted.
std::vector<HomographyFit> read_fits(const FitAction& action, const Payload& results, const Payload* masks);

/// One JSON object, on one line. `rows` are the matches, if it is to list them.
std::string json_of(const HomographyFit& fit, bool with_mask,
                    std::optional<std::span<const double>> rows = std::nullopt);

/// Three rows of three numbers.
std::string json_of(const Homography& matrix);

}  // namespace warpline
