#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

namespace bmp {
inline constexpr std::size_t kFileHeaderBytes = 14;
enum Coding : std::uint32_t { kNone, kRle8, kRle4, kBitFields, kAlphaBitFields = 6 };
/// The colour space of a version 5 header that holds a profile.
inline constexpr std::uint32_t kEmbeddedTag = 0x4D424544;
}  // namespace bmp

/// Decodes a BMP with any size of header to 8 bits. stb_image lacks RLE, several of the headers, wide bit
/// fields and profiles.
std::unique_ptr<Decoder> open_bmp(Buffer file);

}  // namespace warpline
