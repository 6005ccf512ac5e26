#pragma once

#include "warpline/homography.h"

#pragma GCC visibility push(default)
namespace warpline {

enum class CombineMethod { mean, median, max };

/// The reference's canvas, the largest box of it that all the pictures cover, or a canvas that holds them
/// all.
enum class CombineCanvas { reference, common, all };

/// Makes one picture of all the inputs and their pages; see docs/combine.md. It must be a batch's only step.
struct CombineOptions {
  CombineMethod method = CombineMethod::mean;
  CombineCanvas canvas = CombineCanvas::reference;
  /// The pictures are aligned first if this has a `reference` or is a `sequence`. Its size, its border and
  /// its choice of outputs do not apply. Its background fills what no picture covers.
  AlignOptions align;

  bool aligns() const { return align.sequence || !align.reference.empty(); }
};

}  // namespace warpline
#pragma GCC visibility pop
