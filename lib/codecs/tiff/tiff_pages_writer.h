#pragma once

#include "codecs/codec.h"

namespace warpline {

/// Each page is stored as `encode_tiff` stores it, and may take up to 4 GiB. A file that may come to more
/// than that is a BigTIFF. An ImageJ stack keeps its description, with the resolution in the unit that it
/// names. Another stack of several channels or axes gets tifffile's description of those.
std::unique_ptr<SequenceEncoder> open_tiff_pages(const Sequence& sequence, std::uint64_t pixel_bytes);

}  // namespace warpline
