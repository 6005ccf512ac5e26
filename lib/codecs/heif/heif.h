#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// The primary picture of a HEIC or AVIF file, as RGB or RGBA; u16 if it has more than 8 bits. The file's own
/// crop and rotation are part of decoding it, so its orientation is 1.
std::unique_ptr<Decoder> open_heif(Buffer file);

}  // namespace warpline
