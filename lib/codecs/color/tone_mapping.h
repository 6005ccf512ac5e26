#pragma once

#include "codecs/codec.h"

namespace warpline {

/// Converts a u8 or u16 picture from PQ or HLG (ITU-R BT.2100) to sRGB, in place. HDR's reference white of
/// 203 cd/m2 (ITU-R BT.2408) comes out near white, darker tones keep their ratio to it, and highlights are
/// compressed into what is left.
void tone_map(Cicp hdr, const Layout& layout, std::uint8_t* pixels);

/// Returns the PQ or HLG signals, from 0 to 1, of an sRGB colour whose white is HDR's reference white.
std::array<double, 3> hdr_signals(Cicp hdr, Color color);

}  // namespace warpline
