#pragma once

#include "core/buffer.h"

// Deflate for data that is mostly runs, such as filtered text and graphics. At its quick levels libdeflate
// indexes every byte of a run, which makes it several times slower than this on such data.

namespace warpline {

/// Whether a sample of the bytes has enough zeros in a row for `deflate_flat` to be the better choice.
bool is_flat(ByteView bytes);

/// A zlib stream, of any bytes.
Bytes deflate_flat(ByteView bytes);

}  // namespace warpline
