#pragma once

#include <string>
#include <vector>

#include "graph/named.h"
#include "ops/homography/fit_action.h"

namespace warpline {

/// Returns the model's name, as `--model` spells it.
std::string_view name_of(Model model);

/// Returns the fit without its mask.
HomographyFit fit_of(const math::FitResult& result, std::int64_t matches, Model model);

/// Reads the fits from the values that a FitStep observes. They have masks if the step observes those.
std::vector<HomographyFit> read_fits(const Named<Payload>& observed, const TableStarts& starts,
                                     const math::FitSettings& settings);

/// Returns the fit as a JSON object on one line. `rows` are the matches, if it is to list them.
std::string json_of(const HomographyFit& fit, bool with_mask,
                    std::optional<std::span<const double>> rows = std::nullopt);

/// Returns the matrix as three rows of three numbers.
std::string json_of(const Homography& matrix);

}  // namespace warpline
