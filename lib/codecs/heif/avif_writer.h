#pragma once

#include "codecs/codec.h"

namespace warpline {

/// Pillow's default. The same number gives larger files than it does in JPEG.
inline constexpr int kAvifQuality = 75;

/// Takes gray or RGB, with or without alpha. Samples of 16 bits are written in 12, since libheif 1.15 fails
/// on most forms of 10. Throws InputError if libheif or its AV1 encoder is missing.
Bytes encode_avif(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
