#pragma once

#include "codecs/codec.h"

namespace warpline {

/// Pillow's default. The same number gives larger files than it does in JPEG.
inline constexpr int kAvifQuality = 75;

/// Takes 8-bit gray or RGB, with or without alpha. Throws InputError if libheif or its AV1 encoder is
/// missing.
Bytes encode_avif(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
