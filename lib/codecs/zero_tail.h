#pragma once

#include <algorithm>

#include "core/buffer.h"

namespace warpline {

inline constexpr std::size_t kZeroTailBytes = 512;

/// A download or a copy that stops early may leave a file of its full length that ends in zeros. Decoders of
/// formats with no checksum make pixels of those.
inline bool has_zero_tail(ByteView bytes) {
  return bytes.size() > kZeroTailBytes &&
         std::ranges::all_of(bytes.last(kZeroTailBytes), [](std::uint8_t byte) { return byte == 0; });
}

}  // namespace warpline
