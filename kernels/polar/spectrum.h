#pragma once

#include <cstdint>

#include "kernels/fft/butterfly.h"

// A spectrum is computed by way of the Hartley transform along both axes, which is real and its own inverse.
// The four Hartley coefficients at the frequencies (+-x, +-y) give the four Fourier coefficients there, and
// back.

namespace warpline::math {

/// Describes one picture's spectrum, which is (H, W, C) numbers.
struct SpectrumShape {
  int width;
  int height;
  int channels;

  WARPLINE_PORTABLE std::int64_t row_samples() const { return std::int64_t{width} * channels; }
  WARPLINE_PORTABLE int opposite_row(int y) const { return y == 0 ? 0 : height - y; }
  WARPLINE_PORTABLE int opposite_column(int x) const { return x == 0 ? 0 : width - x; }

  /// Returns the `scale` for `hartley_of` with which the unscaled transforms then give the real part of
  /// `ifft2`.
  WARPLINE_PORTABLE double inverse_scale() const { return 0.5 / (static_cast<double>(width) * height); }
};

/// Holds the values at the frequency (x, y), at (-x, y), at (x, -y) and at (-x, -y).
template <typename T>
struct Reflections {
  T own;
  T across;
  T down;
  T opposite;
};

/// Returns the Fourier coefficient at (x, y). Where that is its own mirror image, it is exactly real.
template <typename Real>
WARPLINE_PORTABLE Complex<Real> fourier_of(const Reflections<Real>& hartley) {
  return {hartley.across / 2 + hartley.down / 2, hartley.opposite / 2 - hartley.own / 2};
}

/// Returns the Hartley coefficient at (x, y). An edited spectrum need not be symmetric, so all four count.
template <typename Real>
WARPLINE_PORTABLE Real hartley_of(const Reflections<Complex<Real>>& fourier, Real scale) {
  return (fourier.across.re * scale + fourier.down.re * scale) +
         (fourier.opposite.im * scale - fourier.own.im * scale);
}

}  // namespace warpline::math
