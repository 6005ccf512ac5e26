#pragma once

#include <memory>

#include "codecs/jpeg/jpeg_coding.h"
#include "codecs/jpeg/libjpeg.h"

namespace warpline {

/// Of a file whose headers libjpeg has just read, up to `scan_offset`. Null unless it is plain, and libjpeg
/// will find nothing wrong with it before the coded data.
std::shared_ptr<const JpegCoding> plain_coding(const jpeg_decompress_struct& jpeg, std::size_t scan_offset);

}  // namespace warpline
