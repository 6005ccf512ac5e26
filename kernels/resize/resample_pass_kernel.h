#pragma once

#include <tuple>

#include "kernels/common/element.h"
#include "kernels/common/grid.h"
#include "kernels/resize/resample.h"

namespace warpline::kernels {

/// Runs one pass of a resampling, for any sample type and any scale.
struct PassJob {
  /// The pass across takes tiles of this many rows and output pixels.
  static constexpr int kAcrossSide = 32;
  /// The pass down takes tiles of this many output rows and samples.
  static constexpr int kDownRows = kBlockThreads / 32;
  static constexpr int kDownSamples = 128;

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
  /// These count the tiles of a picture.
  math::SmallDivisor across = math::SmallDivisor::of(is_across ? (width - 1) / kAcrossSide + 1
                                                               : (width * channels - 1) / kDownSamples + 1);
  math::SmallDivisor down =
      math::SmallDivisor::of((rows.count - 1) / (is_across ? kAcrossSide : kDownRows) + 1);
  unsigned first_block = 0;

  std::int64_t blocks() const { return pictures * down.value * across.value; }
  auto kind() const { return std::tuple(type, is_across ? channels : 0); }
};

cudaError_t launch(const Grid<PassJob>& grid, const PassJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
