#pragma once

#include <memory>

#include "codecs/codec.h"

namespace warpline {

/// Decodes with libjpeg-turbo's defaults, as Pillow does. CMYK comes as inks.
std::unique_ptr<Decoder> open_jpeg(Buffer file);

}  // namespace warpline
