#pragma once

#include "kernels/common/grid.h"
#include "kernels/tensor/nms.h"
#include "kernels/tensor/ranking.h"

namespace warpline::kernels {

/// This job runs twice. First it ranks each box by its best score, with the key 0 if that is too low. Once
/// those entries are sorted, one block goes through them.
struct NmsJob {
  math::Suppression suppression;
  /// This is the ordering for the type of the boxes, the scores and the detections, which are all f32 or all
  /// f64.
  math::Ordering ordering;
  const void* boxes;
  const void* scores;
  void* detections;
  math::SuppressionVerdict* verdict;
  math::WideRanked* entries;
  bool is_sorted = false;
  unsigned first_block = 0;

  std::int64_t blocks() const { return is_sorted ? 1 : (suppression.boxes - 1) / kBlockThreads + 1; }
  int kind() const { return ordering.bytes; }
};

cudaError_t launch(const Grid<NmsJob>& grid, const NmsJob& like, cudaStream_t stream);

}  // namespace warpline::kernels
