#pragma once

#include "codecs/png/png_chunks.h"
#include "core/layout.h"

// Reads the usual kinds of PNG several times as fast as libpng, whose zlib and filters take a byte at a time.

namespace warpline {

/// How the pixels of a plain PNG are stored. Such a file is not interlaced, and names no transparent colour.
struct PlainPng {
  /// The rows are inflated all at once. For more than this, the memory would matter more than the time.
  static constexpr std::size_t kMostInflatedBytes = 256 * kMiB;

  Size size;
  /// A palette's index is one channel.
  int channels;
  /// The bits of a sample: 1, 2, 4, 8 or 16.
  int bits;
  bool is_indexed;

  std::size_t row_bytes() const { return divide_up<std::size_t>(size.width * channels * bits, 8); }
  /// Each row has one byte more, for its filter.
  std::size_t inflated_bytes() const { return (row_bytes() + 1) * size.height; }
};

/// The memory that `read_plain_png` takes besides its destination.
std::size_t plain_png_scratch_bytes(const PlainPng& png, const PngChunks& chunks);

/// Gives libpng's samples: 16 bits in the host's order, and fewer than 8 as a byte each, with gray stretched
/// to 255. It returns false, with `destination` unwritten, if the pixel data is irregular in any way. libpng
/// must then judge the file.
bool read_plain_png(const PlainPng& png, const PngChunks& chunks, std::uint8_t* destination);

}  // namespace warpline
