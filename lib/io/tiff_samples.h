#pragma once

#include "core/layout.h"
#include "io/libtiff.h"

namespace warpline {

/// The samples of a TIFF as they are stored, whatever they mean.
struct TiffSamples {
  /// Throws InputError for a kind of number that is not read.
  explicit TiffSamples(const Libtiff& tiff);

  /// Fills (height, width, `kept`) elements of `type` with the first `kept` samples of each pixel, from
  /// strips or tiles, interleaved or in planes.
  void read(const Libtiff& tiff, int kept, std::uint8_t* destination) const;

  Size size;
  int per_pixel;
  unsigned bits;
  /// The smallest that holds them; their values are not scaled to it.
  ElementType type;
};

}  // namespace warpline
