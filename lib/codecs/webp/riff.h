#pragma once

#include <algorithm>
#include <string_view>

#include "codecs/numbers.h"
#include "core/byte_order.h"

namespace warpline {

/// One chunk of a RIFF file, which a WebP is.
struct RiffChunk {
  static constexpr std::size_t kHeaderBytes = 8;

  std::string_view name;
  ByteView content;
  /// The whole chunk, with its header and its padding.
  ByteView whole;

  /// Removes the first chunk from `rest`, which is longer than a header. A chunk that is cut off is shorter.
  static RiffChunk take(ByteView& rest) {
    const std::size_t size = little_endian_at(rest, 4, 4);
    const ByteView whole = rest.first(std::min(kHeaderBytes + size + size % 2, rest.size()));
    rest = rest.subspan(whole.size());
    return {as_text(whole.first(4)), whole.subspan(kHeaderBytes, std::min(size, whole.size() - kHeaderBytes)),
            whole};
  }
};

}  // namespace warpline
