#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// The first page. Unsigned samples of up to 16 bits fill u8 or u16, f64 stays so, and all others become f32
/// with their values unchanged. Alpha is never left premultiplied.
std::unique_ptr<Decoder> open_tiff(Buffer file);

}  // namespace warpline
