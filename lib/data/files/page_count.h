#pragma once

#include "codecs/codec.h"
#include "data/input.h"

namespace warpline {

/// How many values `{n}` takes for this file: its frames, or the pictures of a batch. Throws InputError if
/// they cannot all be read.
std::int64_t page_count(const Decoder& decoder, Frames frames);
/// Sets each input's `pages` from its header, so that all names can be checked before anything is written. A
/// bad file keeps its one page, and fails when its turn comes.
void count_pages(std::vector<Input>& inputs, Frames frames, int threads);

}  // namespace warpline
