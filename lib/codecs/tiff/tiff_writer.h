#pragma once

#include "codecs/codec.h"

namespace warpline {

/// Takes integers of up to 32 bits, f32 or f64, with any number of channels. From 4 GiB it is a BigTIFF,
/// which gets no EXIF.
Bytes encode_tiff(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
