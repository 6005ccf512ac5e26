#pragma once

#include <optional>
#include <vector>

#include "core/buffer.h"

// The structure of a JPEG file (ITU-T T.81, annex B), found without decoding it.

namespace warpline {

/// Each segment costs libjpeg a walk over those before it, and each scan a pass over the picture.
inline constexpr std::size_t kMostJpegSegments = 4096;
inline constexpr std::size_t kMostJpegScans = 256;

inline constexpr std::uint8_t kJpegHuffmanMarker = 0xC4;
inline constexpr std::uint8_t kJpegScanMarker = 0xDA;

/// Where the next marker's last 0xFF is, from `at` on; the size of `bytes` if there is none.
std::size_t next_jpeg_marker(ByteView bytes, std::size_t at);

struct JpegScan {
  /// With its restart markers, and any stray bytes after it.
  ByteView data;
  /// It has AC coefficients, and the Huffman code that is all zeros stands for one of them. A long run of
  /// zeros then spells one after another with no end, which no picture gives. Where that code ends a block
  /// instead, flat areas give such runs.
  bool forbids_zeros = false;
};

struct JpegSegments {
  std::vector<JpegScan> scans;
  /// The offset just after the end marker. It is unset if the file ends before one, or goes on with what is
  /// no JPEG.
  std::optional<std::size_t> end;
};

/// These two fail a file with too many segments or scans. The first reads no further than the first scan's
/// header, and takes all the rest of the file for its data.
JpegScan find_first_jpeg_scan(ByteView file);
JpegSegments find_jpeg_segments(ByteView file);

}  // namespace warpline
