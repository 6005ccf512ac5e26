#pragma once

#include <vector>

#include "codecs/jpeg/jpeg_actions.h"
#include "codecs/staged/stage_runner.h"
#include "kernels/jpeg/jpeg_decode_job.h"
#include "kernels/jpeg/jpeg_encode.h"

// Plans the jobs of the JPEG stages, for whichever device runs them.

namespace warpline {

math::jpeg::Frame jpeg_frame_of(const Layout& picture, const JpegCoding& coding);
/// Copies each component's quantisation steps, in zigzag order.
void copy_jpeg_steps(const JpegCoding& coding, std::uint16_t (&steps)[3][64]);

/// Tells whether the stages take a scan of that length. They may still find it irregular.
bool is_decodable_in_stages(const Layout& picture, const JpegCoding& coding, std::size_t scan_bytes);

/// Plans the decoding of a scan that the stages take. The caller sets `scan`, `findings` and `pixels`.
math::jpeg::DecodeJob decode_job(const JpegDecodeAction& action, const ScratchSource& scratch);

/// Makes the tables of each component. The coding must have no restarts, and a word for every symbol.
std::vector<math::jpeg::EncodeTables> encode_tables(const JpegCoding& coding);

/// Plans the encoding of an 8-bit gray or RGB picture. The caller sets `tables`, `pixels`, `bytes` and
/// `words`.
math::jpeg::EncodeJob encode_job(const Layout& picture, const JpegCoding& coding,
                                 const ScratchSource& scratch);

}  // namespace warpline
