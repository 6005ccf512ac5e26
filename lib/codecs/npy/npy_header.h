#pragma once

#include <string>
#include <string_view>

#include "warpline/array.h"

namespace warpline {

/// The Python dictionary at the head of a `.npy` file.
struct NpyHeader {
  Layout layout;
  bool big_endian = false;
  bool fortran_order = false;
};

/// Throws InputError.
NpyHeader parse_npy_header(std::string_view text);

/// Returns the unpadded header for little-endian data in C order.
std::string format_npy_header(const Layout& layout);

}  // namespace warpline
