#pragma once

#include <memory>

#include "core/codec.h"

namespace warpline {

/// Files with a palette are decoded here, since stb_image lacks their RLE forms and reads unset memory
/// for an index beyond the palette. The others go to stb_image.
std::unique_ptr<Decoder> open_bmp(Buffer file);

/// 8-bit gray, RGB or RGBA, uncompressed.
Bytes encode_bmp(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
