#pragma once

#include "kernels/tensor/line_tiles.h"

namespace warpline::kernels {

/// Lines that fit a tile take one launch. Longer ones take three: the first measures each segment, a
/// SoftmaxMergeJob joins those measures, and the last divides. A measure is a pair of the result's type: the
/// greatest value, and the sum of the powers relative to it.
struct SoftmaxJob {
  enum class Part { whole, measure, divide };

  LineTiles tiles;
  Part part;
  ElementType type;
  const void* source;
  /// It is f64 if the source is, and else f32. It may be the source.
  void* destination;
  /// The measures have the shape (outers, inners, segments). Once merged, each line's first is that of all.
  void* measures = nullptr;
  unsigned first_block = 0;

  std::int64_t blocks() const { return tiles.count(); }
  bool kind() const { return type == ElementType::f64; }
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
  std::int64_t count;
  ElementType type;
  const void* source;
  /// This is as in a SoftmaxJob.
  void* destination;
  unsigned first_block = 0;

  static constexpr int kElementsPerThread = 8;
  static constexpr int kElementsPerBlock = kElementsPerThread * kBlockThreads;

  std::int64_t blocks() const { return (count - 1) / kElementsPerBlock + 1; }
  ElementType kind() const { return type; }
};

cudaError_t launch(const Grid<SoftmaxJob>& grid, const SoftmaxJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<SoftmaxMergeJob>& grid, const SoftmaxMergeJob& like, cudaStream_t stream);
cudaError_t launch(const Grid<SigmoidJob>& grid, const SigmoidJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
