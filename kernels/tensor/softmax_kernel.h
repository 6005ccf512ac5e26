#pragma once

#include <utility>

#include "kernels/tensor/tiles.h"

namespace warpline::kernels {

/// The source is f16, f32 or f64. The destination is f64 for the last, and else f32. It may be the source.
struct FloatArrays {
  ElementType type;
  const void* source;
  void* destination;

  bool is_f64() const { return type == ElementType::f64; }
};

struct SlabSoftmaxJob {
  FloatArrays arrays;
  SlabTiles tiles;
  unsigned first_block = 0;

  std::int64_t blocks() const { return tiles.count(); }
  bool kind() const { return arrays.is_f64(); }
};

/// Lines that fit a tile take one launch. Longer ones take three: the first measures each segment, a
/// SoftmaxMergeJob joins those measures, and the last divides. A measure is a pair of the result's type: the
/// greatest value, and the sum of the powers relative to it.
struct ColumnSoftmaxJob {
  enum class Part { whole, measure, divide };

  FloatArrays arrays;
  ColumnTiles tiles;
  Part part = Part::whole;
  /// The measures have the shape (outers, inners, segments). Once merged, each line's first is that of all.
  void* measures = nullptr;
  unsigned first_block = 0;

  std::int64_t blocks() const { return tiles.count(); }
  auto kind() const { return std::pair(arrays.is_f64(), tiles.are_short()); }
};

struct SoftmaxMergeJob {
  void* measures;
  bool is_f64;
  std::int64_t lines;
  int segments;
  unsigned first_block = 0;

  /// A warp takes a line of few segments, and a block any other.
  WARPLINE_PORTABLE int lines_per_block() const { return segments <= 1024 ? kBlockThreads / 32 : 1; }
  std::int64_t blocks() const { return (lines - 1) / lines_per_block() + 1; }
  bool kind() const { return is_f64; }
};

struct SigmoidJob {
  FloatArrays arrays;
  std::int64_t count;
  unsigned first_block = 0;

  static constexpr int kElementsPerThread = 8;
  static constexpr int kElementsPerBlock = kElementsPerThread * kBlockThreads;

  std::int64_t blocks() const { return (count - 1) / kElementsPerBlock + 1; }
  ElementType kind() const { return arrays.type; }
};

cudaError_t launch(const Grid<SlabSoftmaxJob>& grid, const SlabSoftmaxJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<ColumnSoftmaxJob>& grid, const ColumnSoftmaxJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<SoftmaxMergeJob>& grid, const SoftmaxMergeJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<SigmoidJob>& grid, const SigmoidJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
