#pragma once

#include <memory>

#include "core/codec.h"

namespace warpline {

/// Decodes as Pillow does: libjpeg-turbo's defaults, and CMYK to RGB without its profile.
std::unique_ptr<Decoder> open_jpeg(Buffer file);

}  // namespace warpline
