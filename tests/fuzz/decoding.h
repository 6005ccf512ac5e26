#pragma once

#include <cstdlib>
#include <memory>

#include "codecs/codec.h"

namespace warpline::test {

/// Decodes all of a file that is small enough, twice over different bytes, so that a byte left unwritten
/// shows.
template <typename Open>
void decode_twice(Open open) try {
  Bytes first;
  for (const std::uint8_t filler : {0x00, 0xFF}) {
    const std::unique_ptr<Decoder> decoder = open();
    const Layout& layout = decoder->header().layout;
    if (layout.bytes() > kMiB || decoder->scratch_bytes() > 8 * kMiB) return;
    Bytes pixels(layout.bytes(), filler);
    decoder->decode(all_rows(layout), pixels.data());
    if (filler != 0 && pixels != first) std::abort();
    first = std::move(pixels);
  }
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): to refuse a file is right too
}

}  // namespace warpline::test
