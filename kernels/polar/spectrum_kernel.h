#pragma once

#include "kernels/polar/field_kernel.h"
#include "kernels/polar/spectrum.h"

namespace warpline::kernels {

/// Turns Hartley coefficients into the magnitudes and angles of the Fourier coefficients. The inverse turns
/// real and imaginary parts into Hartley coefficients. A thread takes a sample of the first quadrant, with
/// its reflections.
struct SpectrumJob {
  static constexpr int kRowsPerBlock = 2;

  math::SpectrumShape shape;
  std::int64_t pictures;
  ElementType precision;
  bool inverse;
  const void* source;
  /// The field is one row. The inverse has only `first`.
  Field<void> to;
  AngleScales scales;
  unsigned first_block = 0;

  WARPLINE_PORTABLE unsigned blocks_across() const {
    return ((shape.width / 2U + 1) * shape.channels - 1) / kBlockThreads + 1;
  }
  WARPLINE_PORTABLE unsigned blocks_down() const { return shape.height / 2U / kRowsPerBlock + 1; }
  std::int64_t blocks() const { return pictures * blocks_down() * blocks_across(); }
  auto kind() const { return std::tuple(precision, inverse, is_in_pairs(to, precision)); }
};

cudaError_t launch(const Grid<SpectrumJob>& grid, const SpectrumJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
