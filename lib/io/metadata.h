#pragma once

#include "core/codec.h"

namespace warpline {

using namespace std::string_view_literals;

/// What a JPEG's APP1 segments start with.
inline constexpr std::string_view kExifPrefix = "Exif\0\0"sv;
inline constexpr std::string_view kXmpPrefix = "http://ns.adobe.com/xap/1.0/\0"sv;
/// The keyword of a PNG's text chunk.
inline constexpr std::string_view kXmpKeyword = "XML:com.adobe.xmp";

ByteView without_exif_prefix(ByteView exif);

/// The orientation in an EXIF block, with or without its prefix; 1 if it has no valid one.
int exif_orientation(ByteView exif);

/// Makes both kinds say that the pixels are upright. The EXIF block is changed in place, since a maker's
/// notes hold offsets that cannot be moved.
void reset_orientation(Metadata& metadata);

/// Gives EXIF the size of a new picture, and unlinks its thumbnail, which shows the old one.
void describe_size(Bytes& exif, Size size);

/// Whether a tag of a first directory tells of the photo, and not of how a TIFF stores its pixels.
bool is_descriptive_tag(std::uint32_t tag);

/// A TIFF file's descriptive tags as an EXIF block. Nothing for a BigTIFF.
Bytes exif_of_tiff(ByteView file);

/// Whether a JPEG's multi-picture index (CIPA DC-007) lists a second view, as a stereo pair does.
/// Thumbnails and gain maps do not count.
bool has_several_views(ByteView index);

}  // namespace warpline
