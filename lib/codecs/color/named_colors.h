#pragma once

#include <array>
#include <optional>
#include <string>

#include "codecs/codec.h"

// Makes ICC profiles for the colours that files name in other ways. The same arguments give the same bytes.

namespace warpline {

/// The x and y of red, green, blue and white.
using Primaries = std::array<double, 8>;

inline constexpr Primaries kSrgbPrimaries = {0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290};

/// Returns the primaries with that number in ITU-T H.273, and sRGB's for an unspecified one.
Primaries primaries_numbered(int number);

/// An RGB profile whose light is the sample to the power `gamma`, or else has sRGB's curve. Nothing if that
/// is sRGB, or if the numbers make no colour space.
Bytes profile_with(const Primaries& primaries, std::optional<double> gamma, const std::string& name = "");

/// Sets the header's profile, or for PQ and HLG its `hdr`.
void name_colors(Header& header, Cicp cicp);

const Bytes& adobe_rgb_profile();
/// sRGB's primaries in linear light, which marks a float TIFF as such.
const Bytes& linear_profile();

/// A profile for gray (1 or 2 channels) or for RGB (3 or 4), from one for either: itself, or one with its
/// tone curve. Nothing if it has no such curve, or if gray needs none since the curve is much like sRGB's.
Bytes profile_for_channels(ByteView profile, int channels);

}  // namespace warpline
