#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

// The formats that stb_image decodes. Unlike stb_image itself, these fail a truncated file.

std::unique_ptr<Decoder> open_hdr(Buffer file);
std::unique_ptr<Decoder> open_tga(Buffer file);

/// TGA has no signature: this tells whether the first 18 bytes make sense as its header.
bool looks_like_tga(ByteView head);

}  // namespace warpline
