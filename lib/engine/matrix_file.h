#pragma once

#include <string>

#include "data/output.h"
#include "warpline/homography.h"

namespace warpline {

/// Reads nine numbers from a text file, a `.npy`, or a JSON record with a "matrix". Throws InputError.
Homography read_matrix_file(const std::string& path);

/// Completes the matrices of that page's outputs that await a record, if `record` is that of one reliable
/// fit.
void follow_record(Placements& placements, std::int64_t page, std::string_view record);

}  // namespace warpline
