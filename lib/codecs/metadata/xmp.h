#pragma once

#include <string_view>

#include "core/buffer.h"

// Edits to an XMP packet that leave all its other bytes as they are.

namespace warpline {

using namespace std::string_view_literals;

/// What a JPEG's APP1 segment of XMP starts with.
inline constexpr std::string_view kXmpPrefix = "http://ns.adobe.com/xap/1.0/\0"sv;
/// The keyword of a PNG's text chunk.
inline constexpr std::string_view kXmpKeyword = "XML:com.adobe.xmp";

/// Makes it say that the pixels are upright.
void reset_xmp_orientation(Bytes& xmp);

/// Removes what holds only for the file that it came from: thumbnails and other copies of the picture, its
/// resolution, and word of a gain map, a depth map, a video or further XMP in that file.
void remove_stale_xmp(Bytes& xmp);

}  // namespace warpline
