#pragma once

#include "codecs/codec.h"

namespace warpline {

/// u8 or u16, with 1 to 4 channels.
Bytes encode_png(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
