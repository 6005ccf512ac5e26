#pragma once

#include "codecs/staged/stage_runner.h"
#include "core/layout.h"
#include "kernels/png/png_encode_job.h"

// Makes the zlib stream of a picture of u8 or u16 with 1 to 4 channels.

namespace warpline {

/// Plans the stages for a device of many threads. The caller sets `measures`, `words` and `adler`.
math::png::EncodeJob png_encode_job(const Layout& picture, const void* pixels, bool is_indexed,
                                    const ScratchSource& scratch);

/// Runs the same stages on this thread, to the same bytes.
Buffer png_stream_of(const Payload& picture, bool is_indexed);

/// Takes ten times as long or more, for a stream that is up to a tenth smaller, and never larger.
Buffer optimised_png_stream_of(const Payload& picture, bool is_indexed);

}  // namespace warpline
