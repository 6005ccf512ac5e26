#pragma once

#include <memory>

#include "core/codec.h"

namespace warpline {

namespace bmp {
inline constexpr std::size_t kFileHeaderBytes = 14;
enum Compression : std::uint32_t { kNone, kRle8, kRle4, kBitFields, kAlphaBitFields = 6 };
}  // namespace bmp

/// To 8 bits, with any size of header. stb_image lacks RLE, several of the headers, wide bit fields and
/// profiles.
std::unique_ptr<Decoder> open_bmp(Buffer file);

}  // namespace warpline
