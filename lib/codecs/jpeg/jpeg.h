#pragma once

#include <memory>

#include "codecs/codec.h"
#include "codecs/jpeg/jpeg_coding.h"

namespace warpline {

/// Decodes with libjpeg-turbo's defaults, as Pillow does. CMYK comes as inks.
std::unique_ptr<Decoder> open_jpeg(Buffer file);

/// Reads the headers of a file that is known to be plain.
JpegCoding read_jpeg_coding(Buffer file);

}  // namespace warpline
