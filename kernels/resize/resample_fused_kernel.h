#pragma once

#include "kernels/common/grid.h"
#include "kernels/resize/resample_tiles.h"

namespace warpline::kernels {

/// An axis with its weights laid out for the tensor cores; see math::Tiling.
struct TiledAxis {
  math::Axis axis;
  std::uint32_t* table;
  /// The table's steps for each tile.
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

/// Both passes over 8-bit pictures. A warp takes a strip of 16 output columns down a band of rows.
/// The source must be readable up to the next multiple of 8 bytes.
struct FusedJob {
  TiledAxis across;
  TiledAxis down;
  const std::uint8_t* source;
  std::uint8_t* destination;
  std::int64_t pictures;
  int source_width;
  int source_height;
  /// The most slabs that one tile of output rows needs.
  int ring_slabs;
  int tiles_per_band;
  int bands;
  /// Blocks side by side.
  int block_columns;
  unsigned first_block = 0;

  std::int64_t blocks() const { return pictures * bands * block_columns; }
};

/// What the jobs of one launch have in common.
struct FusedShape {
  int channels;
  /// Whether every source row starts at a multiple of 8 bytes.
  bool is_aligned;
  int warps;
};

inline constexpr int kMostFusedWarps = 4;

/// The shared memory of one warp.
constexpr int fused_ring_bytes(int ring_slabs, int channels) {
  return ring_slabs * channels * math::kWarpLanes * static_cast<int>(sizeof(uint2));
}

cudaError_t launch(const Grid<FusedJob>& grid, const FusedShape& shape, int shared_bytes,
                   cudaStream_t stream);

}  // namespace warpline::kernels
