#pragma once

#include <memory>

#include "core/codec.h"

namespace warpline {

/// Decodes as Pillow does: libjpeg-turbo's defaults, and CMYK to RGB without its profile.
std::unique_ptr<Decoder> open_jpeg(Buffer file);

/// 8-bit gray or RGB, as a baseline JPEG with the standard tables.
Bytes encode_jpeg(const Payload& picture, const EncodeOptions& options);

}  // namespace warpline
