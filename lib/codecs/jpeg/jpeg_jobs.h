#pragma once

#include <functional>
#include <vector>

#include "codecs/jpeg/jpeg_coding.h"
#include "core/buffer.h"
#include "kernels/jpeg/jpeg_decode_job.h"
#include "kernels/jpeg/jpeg_encode.h"

// Plans the jobs of the JPEG stages, for whichever device runs them.

namespace warpline {

/// Gives that many bytes, at a multiple of 16, which outlast the job.
using ScratchSource = std::function<void*(std::size_t bytes)>;

/// Whether the stages take this file. They may still find it irregular.
bool is_decodable_in_stages(const Payload& file);

/// From the start of the coded data to the end of such a file.
ByteView scan_of(const Payload& file);

/// For such a file. The caller sets `scan`, `findings` and `pixels`.
math::jpeg::DecodeJob decode_job(const Payload& file, const ScratchSource& scratch);

/// For each component of a coding that has no restarts, and whose codes have a word for every symbol.
std::vector<math::jpeg::EncodeTables> encode_tables(const JpegCoding& coding);

/// For an 8-bit gray or RGB picture. The caller sets `tables`, `pixels`, `bytes` and `words`.
math::jpeg::EncodeJob encode_job(const Layout& picture, const JpegCoding& coding,
                                 const ScratchSource& scratch);

}  // namespace warpline
