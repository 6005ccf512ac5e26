#include "kernels/tensor/nms_kernel.h"

namespace warpline::kernels {
namespace {

template <typename Real>
__device__ math::BestClass<Real> best_class_of(const NmsJob& job, std::int64_t box) {
  return math::best_class(static_cast<const Real*>(job.scores) + box * job.suppression.classes,
                          job.suppression.classes);
}

template <typename Real>
__global__ void __launch_bounds__(kBlockThreads) rank_boxes(Grid<NmsJob> grid) {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  const NmsJob& job = job_of_block(grid);
  const std::int64_t box = std::int64_t{blockIdx.x - job.first_block} * kBlockThreads + threadIdx.x;
  if (box >= job.suppression.boxes) return;
  const Real score = best_class_of<Real>(job, box).score;
  const bool is_candidate = score >= static_cast<Real>(job.suppression.min_score);
  if (std::isnan(score)) atomicMin(&job.verdict->first_nan_score, box);
  if (is_candidate && !math::is_sound(static_cast<const math::Box<Real>*>(job.boxes)[box]))
    atomicMin(&job.verdict->first_bad_box, box);
  job.entries[box] = {is_candidate ? job.ordering.key_of(math::with_same_bits<Bits>(score)) : 0, box};
}

constexpr int kCandidates = 1024;

/// Each thread takes a candidate, and holds it against all the boxes that were kept before these. Then the
/// warps take turns to settle their own candidates, and the later warps hold theirs against the survivors.
template <typename Real>
__global__ void __launch_bounds__(kCandidates) suppress(Grid<NmsJob> grid) {
  __shared__ math::Box<Real> boxes[kCandidates];
  __shared__ int classes[kCandidates];
  __shared__ unsigned survivors[kCandidates / 32];
  const NmsJob& job = job_of_block(grid);
  const double iou = job.suppression.iou;
  const std::int64_t count = job.suppression.boxes;
  Real* detections = static_cast<Real*>(job.detections);
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;

  std::int64_t kept = 0;
  for (std::int64_t first = 0; first < count && job.entries[first].key != 0; first += kCandidates) {
    const math::WideRanked entry = job.entries[math::lesser(first + threadIdx.x, count - 1)];
    const math::Box<Real> own = static_cast<const math::Box<Real>*>(job.boxes)[entry.index];
    const math::BestClass<Real> best = best_class_of<Real>(job, entry.index);
    bool is_alive = first + threadIdx.x < count && entry.key != 0;
    const auto hold_against = [&](int other) {
      // Few pairs touch, so one test without branches comes first.
      const math::Box<Real> box = boxes[other];
      const bool touches = (classes[other] == best.number) & (box.items[0] < own.items[2]) &
                           (own.items[0] < box.items[2]) & (box.items[1] < own.items[3]) &
                           (own.items[1] < box.items[3]);
      if (touches && is_alive) is_alive = !math::overlaps(box, own, iou);
    };

    for (std::int64_t start = 0; start < kept; start += kCandidates) {
      const auto others = static_cast<int>(math::lesser<std::int64_t>(kept - start, kCandidates));
      if (threadIdx.x < others) {
        const Real* row = detections + (start + threadIdx.x) * math::kDetectionColumns;
        boxes[threadIdx.x] = {{row[0], row[1], row[2], row[3]}};
        classes[threadIdx.x] = static_cast<int>(row[5]);
      }
      __syncthreads();
#pragma unroll 4
      for (int other = 0; other < others; ++other) hold_against(other);
      __syncthreads();
    }

    boxes[threadIdx.x] = own;
    classes[threadIdx.x] = best.number;
    __syncwarp();
    std::int64_t place = 0;
    for (int turn = 0; turn < kCandidates / 32; ++turn) {
      if (warp == turn) {
        unsigned alive = __ballot_sync(~0U, is_alive);
        for (unsigned later = ~0U; (alive & later) != 0; alive = __ballot_sync(~0U, is_alive)) {
          const int leader = __ffs(alive & later) - 1;
          if (lane > leader) hold_against(32 * turn + leader);
          later = ~1U << leader;
        }
        if (lane == 0) survivors[turn] = alive;
        place = kept + __popc(alive & ((1U << lane) - 1));
      }
      __syncthreads();
      kept += __popc(survivors[turn]);
      for (unsigned left = warp > turn ? survivors[turn] : 0; left != 0; left &= left - 1)
        hold_against(32 * turn + __ffs(left) - 1);
    }
    if (is_alive) {
      Real* row = detections + place * math::kDetectionColumns;
      for (int i = 0; i < 4; ++i) row[i] = own.items[i];
      row[4] = best.score;
      row[5] = static_cast<Real>(best.number);
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) job.verdict->kept = kept;
}

}  // namespace

cudaError_t launch(const Grid<NmsJob>& grid, const NmsJob& like, cudaStream_t stream) {
  math::visit_precision(like.ordering.bytes == 8 ? ElementType::f64 : ElementType::f32, [&](auto type) {
    using Real = typename decltype(type)::Type;
    if (like.is_sorted) {
      suppress<Real><<<grid.blocks, kCandidates, 0, stream>>>(grid);
    } else {
      rank_boxes<Real><<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
    }
  });
  return cudaGetLastError();
}

}  // namespace warpline::kernels
