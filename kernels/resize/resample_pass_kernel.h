#pragma once

#include "kernels/common/grid.h"
#include "kernels/resize/resample.h"

namespace warpline::kernels {

/// Runs one pass of a resampling, for any sample type and any scale, with a thread for each output pixel.
struct PassJob {
  math::Axis axis;
  bool is_across;
  ElementType type;
  int channels;
  const void* source;
  void* destination;
  std::int64_t pictures;
  /// These are the rows of the whole picture that the source holds, and those that the destination is to
  /// hold.
  math::Window source_rows;
  math::Window rows;
  int source_width;
  int width;
  unsigned first_block = 0;

  WARPLINE_PORTABLE std::int64_t pixels() const { return pictures * rows.count * width; }
  std::int64_t blocks() const { return (pixels() + kBlockThreads - 1) / kBlockThreads; }
};

cudaError_t launch(const Grid<PassJob>& grid, cudaStream_t stream);

}  // namespace warpline::kernels
