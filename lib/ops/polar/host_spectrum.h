#pragma once

#include <algorithm>

#include "core/buffer.h"
#include "kernels/fft/fft.h"
#include "kernels/polar/spectrum.h"

namespace warpline {

/// The work of a SpectrumAction on the CPU.
struct HostSpectrum {
  static constexpr int kMostLanes = 16;

  /// Thin pictures have too few lines to fill vectors, and long lines would take too much memory.
  static bool uses_vectors(const math::SpectrumShape& shape) {
    return std::min(shape.width, shape.height) > 2 && std::max(shape.width, shape.height) <= 1 << 16;
  }

  math::SpectrumShape shape;
  std::int64_t pictures;
  bool inverse;
  const void* source;
  bool reads_bytes;
  void* destination;
  int threads;
  Allocator& scratch;
};

// In the best instruction set of this CPU.
void spectra_on_host(const HostSpectrum& work, const math::Fft<float>& across, const math::Fft<float>& down);
void spectra_on_host(const HostSpectrum& work, const math::Fft<double>& across,
                     const math::Fft<double>& down);

}  // namespace warpline
