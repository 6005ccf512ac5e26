#pragma once

#include <optional>
#include <string>

#include "warpline/homography.h"

namespace warpline {

/// Reads nine numbers between any blanks, commas, semicolons and brackets. A # comments out the rest of its
/// line. Returns nothing for any other text.
std::optional<Homography> parse_matrix(std::string text);

}  // namespace warpline
