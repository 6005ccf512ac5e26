#pragma once

#include <memory>

#include "core/codec.h"

namespace warpline {

/// Palettes and depths under 8 become 8-bit, tRNS becomes alpha, and gamma is not applied.
std::unique_ptr<Decoder> open_png(Buffer file);

/// u8 or u16, with 1 to 4 channels.
Bytes encode_png(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
