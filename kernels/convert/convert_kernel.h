#pragma once

#include "kernels/common/grid.h"
#include "kernels/convert/convert.h"

namespace warpline::kernels {

struct ConvertJob {
  static constexpr int kPixelsPerBlock = 8 * kBlockThreads;

  math::Conversion conversion;
  const void* source;
  void* destination;
  std::int64_t pixels;
  /// This becomes `math::PixelRun::fallback`.
  const void* fallback = nullptr;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (pixels + kPixelsPerBlock - 1) / kPixelsPerBlock; }
};

cudaError_t launch(const Grid<ConvertJob>& grid, cudaStream_t stream);

}  // namespace warpline::kernels
