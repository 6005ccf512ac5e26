#pragma once

#include "codecs/codec.h"

namespace warpline {

/// Each frame is the whole canvas, as `encode_webp` compresses it. Times are rounded to milliseconds.
std::unique_ptr<SequenceEncoder> open_webp_animation(const Sequence& sequence, std::uint64_t pixel_bytes);

}  // namespace warpline
