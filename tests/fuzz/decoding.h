#pragma once

#include <cstdlib>
#include <memory>

#include "codecs/codec.h"

namespace warpline::test {

/// Decodes all of a picture that is small enough, twice over different bytes, so that a byte left unwritten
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

/// Does that for a file, and then for its frames. An animation draws a frame from the start the second time,
/// so only the first few and the last are taken.
template <typename Open>
void decode_all_frames(Open open) try {
  constexpr std::int64_t kFirstFrames = 6;
  decode_twice(open);
  const std::unique_ptr<Decoder> file = open();
  const std::int64_t count = file->sequence().count;
  for (std::int64_t number = 0; count > 1 && number < count; ++number) {
    if (number < kFirstFrames || number == count - 1) decode_twice([&] { return file->open_frame(number); });
  }
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): as above
}

}  // namespace warpline::test
