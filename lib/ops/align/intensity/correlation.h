#pragma once

#include <vector>

#include "kernels/fft/butterfly.h"
#include "ops/align/overlap.h"

// Finds where two small pictures fit each other, by cross-correlation of their detail. Each is first whitened
// by a high-pass and a limit on its contrast. That sharpens the peak as phase correlation does, without
// raising the noise of dim pictures.

namespace warpline {

/// A small gray picture on the host.
struct Thumbnail {
  int width = 0;
  int height = 0;
  std::vector<float> values;

  Size size() const { return {width, height}; }
};

/// A matrix at which two thumbnails correlate.
struct CorrelationPeak {
  Matrix matrix;
  /// It is 1 for equal pictures, and falls with the overlap.
  double score;
};

class Correlator {
 public:
  Correlator(const Thumbnail& reference, const Thumbnail& picture);

  /// Turns and zooms the picture about its middle, and returns its best few shifts, the best first.
  std::vector<CorrelationPeak> peaks(double radians, double zoom, std::size_t most) const;

 private:
  using Spectrum = std::vector<math::Complex<float>>;

  Spectrum spectrum_of(const Thumbnail& detail, const Matrix& to_padded) const;

  Thumbnail picture_;
  Size reference_size_;
  Size padded_;
  Spectrum reference_;
};

/// Returns the best few shifts under which much of the picture looks like itself.
std::vector<Point> periods_of(const Thumbnail& picture);

}  // namespace warpline
