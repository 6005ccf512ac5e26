#pragma once

#include <optional>

#include "codecs/jpeg/jpeg_coding.h"
#include "codecs/jpeg/libjpeg.h"

namespace warpline {

/// Describes a file whose headers libjpeg has just read, up to `scan_offset`. There is no result unless the
/// file is plain, and libjpeg will find nothing wrong with it before the coded data.
std::optional<JpegCoding> plain_coding(const jpeg_decompress_struct& jpeg, std::size_t scan_offset);

}  // namespace warpline
