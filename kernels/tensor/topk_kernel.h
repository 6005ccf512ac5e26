#pragma once

#include <utility>

#include "kernels/tensor/ranking.h"
#include "kernels/tensor/tiles.h"

namespace warpline::kernels {

/// The results are (outers, k, inners).
struct TopkArrays {
  math::Ordering ordering;
  math::Reduction reduction;
  std::int64_t k;
  const void* source;
  std::int64_t* indices;
  /// This is null if the values are not wanted.
  void* values;
};

/// This job is for short lines and a small K. A team holds a line in its registers, and scans it K times.
/// `Tiles` are SlabTiles, or ColumnTiles of one segment.
template <typename Tiles>
struct ScannedTopkJob {
  TopkArrays arrays;
  Tiles tiles;
  unsigned first_block = 0;

  std::int64_t blocks() const { return tiles.count(); }
  auto kind() const {
    return std::pair(arrays.ordering.bytes == 8, arrays.reduction.length <= ColumnTiles::kShortRows);
  }
};

/// A warp streams one segment of a line past a bar that rises, and sorts the few elements that pass it. The
/// results are (outers, segments * k, inners), so that with several segments another job can go on from them.
struct StreamedTopkJob {
  static constexpr int kMostK = 128;
  static constexpr int kWarps = kBlockThreads / 32;

  TopkArrays arrays;
  /// In such another job, this holds the index that each of its values had.
  const std::int64_t* earlier_indices = nullptr;
  int segments = 1;
  unsigned first_block = 0;

  WARPLINE_PORTABLE std::int64_t lines() const { return arrays.reduction.outers * arrays.reduction.inners; }
  std::int64_t blocks() const { return (lines() * segments - 1) / kWarps + 1; }
  /// Short lines get a kernel that loads less at a time.
  int keys_per_lane() const {
    return arrays.reduction.length <= 256 ? 8 : arrays.reduction.length <= 512 ? 16 : 32;
  }
  auto kind() const { return std::pair(arrays.ordering.bytes == 8, keys_per_lane()); }
};

/// This job is for any K. It runs before and after a SortJob, to fill its entries and to read them.
struct SortedTopkJob {
  TopkArrays arrays;
  math::WideRanked* entries;
  bool is_sorted = false;
  unsigned first_block = 0;

  WARPLINE_PORTABLE std::int64_t rows() const { return is_sorted ? arrays.k : arrays.reduction.length; }
  std::int64_t blocks() const {
    return (arrays.reduction.outers * rows() * arrays.reduction.inners - 1) / kBlockThreads + 1;
  }
};

cudaError_t launch(const Grid<ScannedTopkJob<SlabTiles>>& grid, const ScannedTopkJob<SlabTiles>& like,
                   cudaStream_t stream);
cudaError_t launch(const Grid<ScannedTopkJob<ColumnTiles>>& grid, const ScannedTopkJob<ColumnTiles>& like,
                   cudaStream_t stream);
cudaError_t launch(const Grid<StreamedTopkJob>& grid, const StreamedTopkJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<SortedTopkJob>& grid, cudaStream_t stream);

}  // namespace warpline::kernels
