#pragma once

#include "codecs/tiff/libtiff.h"
#include "core/layout.h"

namespace warpline {

/// The samples of a TIFF as they are stored, whatever they mean.
struct TiffSamples {
  /// Throws InputError for a kind of number that is not read.
  explicit TiffSamples(const Libtiff& tiff);

  /// Fails a file whose strips or tiles hold far more than the `kept` samples of its pixels, since all of
  /// that would have to be decoded.
  void check_blocks(int kept) const;
  /// The size of one decoded strip or tile.
  std::size_t block_bytes() const { return pitch_ * block_.height; }

  /// Fills (height, width, `kept`) elements of `type` with the first `kept` samples of each pixel, from
  /// strips or tiles, interleaved or in planes.
  void read(const Libtiff& tiff, int kept, std::uint8_t* destination) const;

  Size size;
  int per_pixel;
  unsigned bits;
  /// The smallest type that holds the samples. Their values are not scaled to it.
  ElementType type;

 private:
  bool has_planes_;
  /// The size of a tile or a strip, and the bytes of one of its rows.
  Size block_;
  std::size_t pitch_;
};

}  // namespace warpline
