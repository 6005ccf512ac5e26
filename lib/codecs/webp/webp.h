#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// 8-bit RGB or RGBA. An animation gives each frame on its canvas.
std::unique_ptr<Decoder> open_webp(Buffer file);

}  // namespace warpline
