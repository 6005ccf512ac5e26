#pragma once

#include <array>
#include <optional>
#include <vector>

#include "codecs/jpeg/libjpeg.h"
#include "core/buffer.h"

namespace warpline {

/// One scan of a file that has several, as views of that file.
struct JpegScanCoding {
  /// The coded data, and then the marker that ends it.
  ByteView data;
  /// A bit for each component.
  int components = 0;
  /// The standard calls these Ss, Se and Al. A scan refines if its Ah is not 0.
  int first = 0;
  int last = 0;
  int shift = 0;
  bool refines = false;
  int restart_interval = 0;
  /// Each component's codes are valid, and empty where the scan needs none. They hold 16 counts and then the
  /// symbols.
  std::array<ByteView, 3> dc_codes;
  std::array<ByteView, 3> ac_codes;
};

/// Lists the scans of a Huffman-coded file whose headers libjpeg has read, and which has 1 or 3 components.
/// There is no result unless libjpeg will find nothing wrong outside the coded data, and the scans give every
/// bit of every coefficient once.
std::optional<std::vector<JpegScanCoding>> read_jpeg_script(const jpeg_decompress_struct& jpeg,
                                                            ByteView file);

}  // namespace warpline
