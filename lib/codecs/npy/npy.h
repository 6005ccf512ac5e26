#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "codecs/codec.h"
#include "io/input_file.h"

namespace warpline {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Versions 1 to 3, either byte order, C or Fortran order. Decodes to C order, straight from the file.
std::unique_ptr<Decoder> open_npy(InputFile file);

/// What `numpy.save` writes before the data of such an array. It is padded to `least_bytes`, the size of
/// another preamble, if that is more.
std::string npy_preamble(const Layout& layout, std::size_t least_bytes = 0);

}  // namespace warpline
