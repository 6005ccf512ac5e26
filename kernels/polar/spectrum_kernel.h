#pragma once

#include "kernels/common/grid.h"
#include "kernels/polar/spectrum.h"
#include "warpline/element_type.h"

namespace warpline::kernels {

/// Describes a move between one of our pictures or spectra, whose channels are interleaved, and cuFFT's
/// planes.
struct SpectrumMove {
  enum class Kind {
    bytes_to_planes,
    floats_to_planes,
    /// `unfold` makes the whole spectrum from the planes' half spectra, and `fold` does the reverse.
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
