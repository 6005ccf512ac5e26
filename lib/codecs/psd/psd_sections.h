#pragma once

#include <map>

#include "core/buffer.h"
#include "core/layout.h"

namespace warpline {

/// The parts of a Photoshop document, after Adobe's Photoshop File Formats Specification.
struct PsdSections {
  enum Mode { kBitmap, kGray, kIndexed, kRgb, kCmyk, kMultichannel = 7, kDuotone, kLab };
  enum Resource {
    kResolution = 1005,
    kChannelNames = 1006,
    kProfile = 1039,
    kUnicodeChannelNames = 1045,
    kTransparentIndex = 1047,
    kVersionInfo = 1057,
    kExif = 1058,
    kXmp = 1060
  };

  /// `file` must outlive this. Throws InputError.
  explicit PsdSections(ByteView file);

  /// Empty if it is absent.
  ByteView resource(Resource id) const;

  /// PSB, whose lengths are twice as wide.
  bool is_large = false;
  int channels = 0;
  Size size;
  int bits = 0;
  std::uint32_t mode = 0;
  ByteView color_table;
  std::map<std::uint32_t, ByteView> resources;
  /// The first channel after the colours is the merged picture's transparency, and not a saved selection or a
  /// spot colour.
  bool has_transparency = false;
  std::uint32_t compression = 0;
  ByteView pixels;
};

}  // namespace warpline
