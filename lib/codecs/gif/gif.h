#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// Each frame on its canvas, as Pillow gives it. Through giflib, since stb_image fills in a frame whose data
/// ends early.
std::unique_ptr<Decoder> open_gif(Buffer file);

}  // namespace warpline
