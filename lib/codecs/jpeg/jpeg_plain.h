#pragma once

#include <optional>

#include "codecs/jpeg/jpeg_coding.h"
#include "codecs/jpeg/libjpeg.h"
#include "core/buffer.h"

namespace warpline {

/// Tells whether libjpeg takes a Huffman code, which has a count of words for each length.
bool is_valid_jpeg_code(ByteView counts, ByteView symbols, int greatest_symbol);

/// Gives the sampling and the steps alone of a file whose headers libjpeg has just read. There is no result
/// unless those and its colours are plain, whatever its scans are.
std::optional<JpegCoding> plain_frame(const jpeg_decompress_struct& jpeg);

/// Describes a file whose headers libjpeg has just read, up to `scan_offset`. There is no result unless the
/// file is plain, and libjpeg will find nothing wrong with it before the coded data.
std::optional<JpegCoding> plain_coding(const jpeg_decompress_struct& jpeg, std::size_t scan_offset);

}  // namespace warpline
