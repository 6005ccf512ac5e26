#pragma once

#include <string>

#include "warpline/homography.h"

namespace warpline::app {

/// `--matrix`: nine numbers, or a file of text, a `.npy`, or a JSON record with a `matrix`. Throws
/// UsageError.
void parse_matrix(const std::string& text, PerspectiveOptions& options);

}  // namespace warpline::app
