#pragma once

#include "codecs/codec.h"

namespace warpline {

/// 8-bit gray, RGB or RGBA, uncompressed.
Bytes encode_bmp(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
