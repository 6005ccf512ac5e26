#pragma once

#include "codecs/codec.h"

namespace warpline {

using namespace std::string_view_literals;

/// What a JPEG's APP1 segment of EXIF starts with.
inline constexpr std::string_view kExifPrefix = "Exif\0\0"sv;

ByteView without_exif_prefix(ByteView exif);

// These read an EXIF block, with or without its prefix.

/// Returns 1 if the block has no valid orientation.
int exif_orientation(ByteView exif);
std::optional<Resolution> exif_resolution(ByteView exif);
/// Adobe RGB's profile if the block names that colour space as cameras do (CIPA DC-009); else nothing.
Bytes exif_profile(ByteView exif);

// These change a block in place, since a maker's notes hold offsets that cannot be moved. A tag that is
// absent stays so.

void reset_exif_orientation(Bytes& exif);
/// Makes it name sRGB.
void reset_exif_colors(Bytes& exif);
/// Gives it the size and the resolution of a new picture.
void describe_picture(Bytes& exif, Size size, const std::optional<Resolution>& resolution);
/// Erases the thumbnail, and any preview among a maker's notes, which show the old picture with all that a
/// crop may have removed.
void erase_previews(Bytes& exif);

/// Whether a tag of a first directory tells of the photo, and not of how a TIFF stores its pixels.
bool is_descriptive_tag(std::uint32_t tag);

/// How many views a JPEG's multi-picture index (CIPA DC-007) lists after the first: 1 for a stereo pair.
/// Thumbnails and gain maps do not count.
std::int64_t further_views(ByteView index);

}  // namespace warpline
