#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// Palettes and depths under 8 become 8-bit, tRNS becomes alpha, and gamma is not applied.
std::unique_ptr<Decoder> open_png(Buffer file);

}  // namespace warpline
