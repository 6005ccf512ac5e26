#pragma once

#include <optional>

#include "codecs/codec.h"

namespace warpline {

/// Encodes 8-bit gray or RGB. Unless it is optimized or progressive, the file is baseline with the standard
/// tables.
Bytes encode_jpeg(const Payload& picture, const EncodeOptions& options);

/// Writes the resolution into headers that libjpeg made.
void set_jpeg_density(Bytes& file, const std::optional<Resolution>& resolution);

}  // namespace warpline
