#pragma once

#include "kernels/polar/field_kernel.h"
#include "kernels/polar/gradient.h"

namespace warpline::kernels {

struct GradientJob {
  static constexpr int kTileWidth = 128;
  static constexpr int kTileHeight = 32;

  math::Gradient gradient;
  AngleScales scales;
  unsigned first_block = 0;

  WARPLINE_PORTABLE unsigned tiles_across() const { return (gradient.width + kTileWidth - 1) / kTileWidth; }
  WARPLINE_PORTABLE unsigned tiles_down() const { return (gradient.height + kTileHeight - 1) / kTileHeight; }
  std::int64_t blocks() const { return gradient.pictures * tiles_across() * tiles_down(); }
  auto kind() const { return std::tuple(gradient.type, gradient.channels, gradient.to.step); }
};

cudaError_t launch(const Grid<GradientJob>& grid, const GradientJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
