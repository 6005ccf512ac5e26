#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// A decoder of the same file whose pixels are gray or RGB, and if `colors` asks for that are sRGB, once
/// through any `color_tables` of its header. PQ and HLG are tone-mapped, unless they are to be kept and the
/// output `can_name_hdr`. It is `decoder` itself where there is nothing to do for the first frame.
/// Later pages may still need it, so call it for each frame too; a second call changes no pixel.
std::unique_ptr<Decoder> with_colors(std::unique_ptr<Decoder> decoder, Colors colors, bool can_name_hdr);

}  // namespace warpline
