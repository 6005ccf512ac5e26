#pragma once

#include <tuple>

#include "kernels/common/picture_tiles.h"
#include "kernels/resize/resample.h"

namespace warpline::kernels {

/// Runs one pass of a resampling, for any sample type and any scale.
struct PassJob {
  /// The pass across takes tiles of this many rows and output pixels.
  static constexpr int kAcrossSide = 32;
  /// The pass down takes tiles of this many output rows and samples. Its source must be readable for as many
  /// samples beyond its end.
  static constexpr int kDownRows = 2 * kBlockThreads / 32;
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
  PictureTiles tiles = is_across ? PictureTiles::of(width, rows.count, kAcrossSide, kAcrossSide)
                                 : PictureTiles::of(width * channels, rows.count, kDownSamples, kDownRows);
  unsigned first_block = 0;

  std::int64_t blocks() const { return pictures * tiles.count(); }
  auto kind() const { return std::tuple(type, is_across ? channels : 0); }
};

cudaError_t launch(const Grid<PassJob>& grid, const PassJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
