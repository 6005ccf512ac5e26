#pragma once

#include "codecs/jpeg/jpeg_segments.h"
#include "codecs/jpeg/libjpeg.h"

// JPEG has no checksum, and libjpeg decodes nearly anything. These tell lost data from harmless padding by
// what a sound encoder would never write.

namespace warpline {

/// Whether the file is one sequential scan with Huffman codes. Its header must have been read.
bool is_one_huffman_scan(const jpeg_decompress_struct& jpeg);

/// Where the scan has a sector's worth of zeros that no picture would give; else the size of its data. It
/// looks at only a few bytes in a hundred.
std::size_t find_zeroed_sector(const JpegScan& scan);

/// For a file of one Huffman scan, once libjpeg has started to decode it: follows every code of `scan`. Fails
/// the input for one that is impossible, and for spare bytes that are not padding but more of the picture,
/// which are left where damage has made the decoder lose its place.
void check_huffman_scan(const jpeg_decompress_struct& jpeg, const JpegScan& scan);

/// For any other file, this fails the input if a scan has a zeroed sector that is not padding at its end.
void check_no_sector_is_zeroed(const std::vector<JpegScan>& scans);

/// Fails the input unless the last `count` bytes of `before`, which libjpeg passed over,
/// look like padding. `is_trailer` if they stand in place of the end marker, where they may be anything.
void check_stray_bytes(ByteView before, std::size_t count, bool is_trailer);

}  // namespace warpline
