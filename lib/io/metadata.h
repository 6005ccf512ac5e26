#pragma once

#include "core/buffer.h"

namespace warpline {

/// The orientation in an EXIF block, with or without its "Exif\0\0" prefix; 1 if it has no valid one.
int exif_orientation(ByteView exif);

/// Whether a JPEG's multi-picture index (CIPA DC-007) lists a second view, as a stereo pair does.
/// Thumbnails and gain maps do not count.
bool has_several_views(ByteView index);

/// Whether an ICC profile is one for gray (1 or 2 channels), or for RGB (3 or 4), as `channels` needs.
bool profile_fits(ByteView profile, int channels);

/// Whether an ICC profile calls itself sRGB, so that nothing is lost by dropping it.
bool is_srgb_profile(ByteView profile);

}  // namespace warpline
