#pragma once

#include <array>

#include "ops/warp/warp.h"

namespace warpline {

/// Some neighbouring pixels of one row of a warp's result.
struct PixelRun {
  static constexpr int kMostPixels = 128;

  const math::Sampling& sampling;
  const CoordinateMap& map;
  const void* picture;
  int y;
  int left;
  int count;
  void* destination;
};

/// Tells for each pixel of a run whether it is done.
using DonePixels = std::array<std::uint8_t, PixelRun::kMostPixels>;

/// Does what math::Sampler does, on this CPU's vectors, for the pixels that need no edge, no alpha and no
/// stretched filter. The other pixels of the run are left with any values.
DonePixels sample_plain_pixels(const PixelRun& run);

}  // namespace warpline
