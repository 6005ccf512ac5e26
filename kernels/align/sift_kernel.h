#pragma once

#include "kernels/align/sift_points.h"
#include "kernels/common/grid.h"

namespace warpline::kernels {

/// Puts a picture at the size of its first octave.
struct SiftBaseJob {
  math::ScaleSpace space;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (space.pixels_in(0) + kBlockThreads - 1) / kBlockThreads; }
};

struct BlurJob {
  static constexpr int kTileWidth = 64;
  static constexpr int kTileHeight = 32;

  math::Blur blur;
  unsigned first_block = 0;

  WARPLINE_PORTABLE int tiles_across() const { return (blur.from.width + kTileWidth - 1) / kTileWidth; }
  std::int64_t blocks() const {
    return tiles_across() * ((blur.from.height + kTileHeight - 1) / kTileHeight);
  }
  int kind() const { return blur.radius; }
};

/// Fills the cells of one octave.
struct ExtremaJob {
  /// A warp walks down a strip, and its outer lanes only load.
  static constexpr int kStripWidth = 30;
  static constexpr int kStripHeight = 16;
  static constexpr int kWarps = kBlockThreads / 32;

  math::SiftProblem problem;
  int octave;
  unsigned first_block = 0;

  WARPLINE_PORTABLE int strips_across() const {
    return ((problem.space.width >> octave) - 2 * math::kSiftBorder + kStripWidth - 1) / kStripWidth;
  }
  std::int64_t blocks() const {
    const int down =
        ((problem.space.height >> octave) - 2 * math::kSiftBorder + kStripHeight - 1) / kStripHeight;
    return (strips_across() * down + kWarps - 1) / kWarps;
  }
};

struct SiftBatch {
  /// The problems lie in device memory.
  const math::SiftProblem* problems;
  int count;
};

cudaError_t launch(const Grid<SiftBaseJob>& grid, cudaStream_t stream);
cudaError_t launch(const Grid<BlurJob>& grid, const BlurJob& like, cudaStream_t stream);
/// This must be launched after the blurs and before the search for extrema.
cudaError_t launch_begin_detection(const SiftBatch& batch, cudaStream_t stream);
cudaError_t launch(const Grid<ExtremaJob>& grid, cudaStream_t stream);
/// Selects the strongest extrema from the cells, and describes them as features.
cudaError_t launch_description(const SiftBatch& batch, cudaStream_t stream);

}  // namespace warpline::kernels
