#pragma once

#include "codecs/codec.h"

namespace warpline {

/// Each frame is the whole canvas, as `encode_png` compresses it, and the first is also the still picture.
std::unique_ptr<SequenceEncoder> open_png_animation(const Sequence& sequence, std::uint64_t pixel_bytes);

}  // namespace warpline
