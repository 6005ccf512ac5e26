#pragma once

#include <memory>

#include "codecs/codec.h"
#include "io/input_file.h"

namespace warpline {

/// Unsigned samples of up to 16 bits fill u8 or u16, f16 becomes f32, and all others keep their type. Alpha
/// is never left premultiplied.
std::unique_ptr<Decoder> open_tiff(Buffer file);
/// The same, but each page is read from the file only as it is decoded.
std::unique_ptr<Decoder> stream_tiff(InputFile file);

/// Whether a TIFF has several directories or is an ImageJ stack, and is large enough to be worth streaming.
bool is_large_tiff_stack(const InputFile& file);

}  // namespace warpline
