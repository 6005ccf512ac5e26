#pragma once

#include "codecs/codec.h"

namespace warpline {

/// 8-bit RGB or RGBA. A lossless file keeps the colours under transparent pixels too.
Bytes encode_webp(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
