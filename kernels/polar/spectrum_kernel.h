#pragma once

#include "kernels/common/grid.h"
#include "kernels/polar/spectrum.h"
#include "warpline/element_type.h"

namespace warpline::kernels {

/// A move between one of our pictures or spectra, whose channels are interleaved, and cuFFT's planes.
struct SpectrumMove {
  enum class Kind {
    bytes_to_planes,
    floats_to_planes,
    /// From the planes' half spectra to the whole.
    unfold,
    fold,
    from_planes,
  };

  Kind kind;
  math::SpectrumShape shape;
  ElementType precision;
  const void* source;
  void* destination;
};

cudaError_t launch(const SpectrumMove& move, cudaStream_t stream);

}  // namespace warpline::kernels
