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

/// Tells whether the stages take a scan of that length. They may still find it irregular.
bool is_decodable_in_stages(const Layout& picture, const JpegCoding& coding, std::size_t scan_bytes);

/// Plans the decoding of a scan that the stages take. The caller sets `scan`, `findings` and `pixels`.
math::jpeg::DecodeJob decode_job(const Layout& picture, const JpegCoding& coding, std::size_t scan_bytes,
                                 const ScratchSource& scratch);

/// Makes the tables of each component. The coding must have no restarts, and a word for every symbol.
std::vector<math::jpeg::EncodeTables> encode_tables(const JpegCoding& coding);

/// Plans the encoding of an 8-bit gray or RGB picture. The caller sets `tables`, `pixels`, `bytes` and
/// `words`.
math::jpeg::EncodeJob encode_job(const Layout& picture, const JpegCoding& coding,
                                 const ScratchSource& scratch);

}  // namespace warpline
