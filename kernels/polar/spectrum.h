#pragma once

#include <cstdint>

#include "kernels/fft/butterfly.h"

namespace warpline::math {

/// Describes one picture's spectrum, which is (H, W, C) complex numbers. That of a real picture is its own
/// conjugate mirror image, so the transforms hold only the columns up to the middle.
struct SpectrumShape {
  int width;
  int height;
  int channels;

  WARPLINE_PORTABLE int half_width() const { return width / 2 + 1; }
  WARPLINE_PORTABLE std::int64_t samples() const { return std::int64_t{width} * height * channels; }
  WARPLINE_PORTABLE std::int64_t half_samples() const {
    return std::int64_t{half_width()} * height * channels;
  }
  WARPLINE_PORTABLE int opposite_row(int y) const { return y == 0 ? 0 : height - y; }
  WARPLINE_PORTABLE int opposite_column(int x) const { return x == 0 ? 0 : width - x; }
  WARPLINE_PORTABLE std::int64_t index_of(int x, int y, int channel) const {
    return (std::int64_t{y} * width + x) * channels + channel;
  }
  WARPLINE_PORTABLE std::int64_t opposite_of(int x, int y, int channel) const {
    return index_of(opposite_column(x), opposite_row(y), channel);
  }

  /// Tells whether the entry is its own mirror image. Rounding must not turn its angle of 0 into nearly a
  /// full turn.
  WARPLINE_PORTABLE bool is_real_at(int x, int y) const {
    return opposite_column(x) == x && opposite_row(y) == y;
  }

  /// Returns the entry of the spectrum whose unscaled inverse is the real part of `ifft2(whole)`. An edited
  /// spectrum need not be symmetric, so both halves count.
  template <typename Real>
  WARPLINE_PORTABLE Complex<Real> folded(const Complex<Real>* whole, int x, int y, int channel) const {
    const auto scale = static_cast<Real>(0.5 / (static_cast<double>(width) * height));
    const Complex<Real> own = whole[index_of(x, y, channel)];
    const Complex<Real> opposite = whole[opposite_of(x, y, channel)];
    return {own.re * scale + opposite.re * scale, own.im * scale - opposite.im * scale};
  }
};

}  // namespace warpline::math
