#pragma once

#include <string>

#include "warpline/homography.h"

namespace warpline {

/// Reads nine numbers from a text file, a `.npy`, or a JSON record with a "matrix". Throws InputError.
Homography read_matrix_file(const std::string& path);

}  // namespace warpline
