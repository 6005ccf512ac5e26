#pragma once

#include "kernels/common/grid.h"
#include "kernels/resize/resample_tiles.h"

namespace warpline::kernels {

/// An axis with its weights laid out for the tensor cores; see math::Tiling.
struct TiledAxis {
  math::Axis axis;
  std::uint32_t* table;
  /// The table has this many steps for each tile.
  int steps;
};

/// Fills `tiled.table`.
struct TileTableJob {
  TiledAxis tiled;
  math::Pass pass;
  std::int64_t words;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (words + kBlockThreads - 1) / kBlockThreads; }
};

cudaError_t launch(const Grid<TileTableJob>& grid, cudaStream_t stream);

/// Runs both passes over pictures of 8 or 16 bits. A warp takes a strip of output columns down a band of
/// rows. The source must be readable up to the next multiple of 8 bytes.
struct FusedJob {
  TiledAxis across;
  TiledAxis down;
  const std::uint8_t* source;
  std::uint8_t* destination;
  std::int64_t pictures;
  int source_width;
  int source_height;
  /// One tile of output rows needs at most this many slabs.
  int ring_slabs;
  int tiles_per_band;
  int bands;
  int strips;
  /// A block has this many warps.
  int warps;
  unsigned first_block = 0;

  std::int64_t blocks() const { return (pictures * bands * strips + warps - 1) / warps; }
};

/// Holds what the jobs of one launch have in common.
struct FusedShape {
  int channels;
  int sample_bytes;
  /// This tells whether every source row starts at a multiple of 8 bytes.
  bool is_aligned;
  /// A strip is this many tiles wide: 1, or `wide_strip_tiles` if the pass down takes only one step.
  int strip_tiles;
  int warps;
};

inline constexpr int kMostFusedWarps = 4;
inline constexpr int kMostRingSlabs = 127;

/// Returns the tiles of a strip whose rows are whole sectors, and at least two of them.
WARPLINE_PORTABLE constexpr int wide_strip_tiles(int pixel_bytes) {
  return pixel_bytes == 1 ? 4 : pixel_bytes < 4 ? 2 : 1;
}

/// Returns the shared memory that one warp needs, for its ring and its results. `planes` counts the bytes of
/// a pixel once for each tile of the strip.
WARPLINE_PORTABLE constexpr int fused_warp_bytes(int ring_slabs, int planes) {
  return (2 * ring_slabs + 1) * planes * math::kWarpLanes * 4;
}

/// A block takes `shared_bytes`, and the device would allow it `shared_limit`.
cudaError_t launch(const Grid<FusedJob>& grid, const FusedShape& shape, int shared_bytes, int shared_limit,
                   cudaStream_t stream);

}  // namespace warpline::kernels
