#include "kernels/tensor/line_tile.cuh"
#include "kernels/tensor/topk_kernel.h"
#include "kernels/tensor/warp_selection.cuh"

namespace warpline::kernels {
namespace {

/// Stores one result: `index`, and the value that lies at `element` of the source.
__device__ void put_result(const TopkArrays& arrays, std::int64_t place, std::int64_t index,
                           std::int64_t element) {
  arrays.indices[place] = index;
  if (arrays.values == nullptr) return;
  arrays.ordering.visit_any_word([&](auto word) {
    using Word = typename decltype(word)::Type;
    static_cast<Word*>(arrays.values)[place] = static_cast<const Word*>(arrays.source)[element];
  });
}

template <typename Key>
__global__ void __launch_bounds__(kBlockThreads, 4) scanned_topk(Grid<ScannedTopkJob> grid) {
  using Ranked = math::Ranked<Key, unsigned>;
  __shared__ Key stage[LineTile::kPlaces];
  const ScannedTopkJob& job = job_of_block(grid);
  const TopkArrays arrays = job.arrays;
  const LineTile tile(job.tiles, blockIdx.x - job.first_block);
  arrays.ordering.visit_word<Key>([&](auto word) {
    using Word = typename decltype(word)::Type;
    tile.load(static_cast<const Word*>(arrays.source), stage,
              [&](Word bits) { return arrays.ordering.key_of<Key>(bits); });
  });

  const int member = tile.member();
  const int team = tile.team_size();
  const std::int64_t inners = arrays.reduction.inners;
  tile.for_each_line([&](const LineTile::Line& line) {
    Ranked previous{};
    for (int rank = 0; rank < arrays.k; ++rank) {
      // An element that is taken gets the key 0, so the scan need only find the first of the greatest.
      Ranked best{0, UINT_MAX};
#pragma unroll 4
      for (int row = member; row < line.rows; row += team) {
        const Key key = stage[line.place(row)];
        if (key > best.key) best = {key, static_cast<unsigned>(row)};
      }
      best = tile.combine(best, [](Ranked a, Ranked b) { return a.precedes(b) ? a : b; });
      if (line.rows == 0) continue;
      if (best.key == 0) {
        // Only the least value of an integer type is left, which the source tells from those that are taken.
        best.index = rank > 0 && previous.key == 0 ? previous.index + 1 : 0;
        arrays.ordering.visit_word<Key>([&](auto word) {
          const auto* top = static_cast<const typename decltype(word)::Type*>(arrays.source) +
                            line.outer * line.rows * inners + line.inner;
          while (arrays.ordering.key_of<Key>(top[best.index * inners]) != 0) ++best.index;
        });
      }
      previous = best;
      if ((best.index & (team - 1)) != member) continue;
      stage[line.place(best.index)] = 0;
      put_result(arrays, (line.outer * arrays.k + rank) * inners + line.inner, best.index,
                 (line.outer * line.rows + best.index) * inners + line.inner);
    }
  });
}

/// One warp's part of a StreamedTopkJob. The last segment of a line takes the remainder, so that each has K
/// elements at least.
struct Segment {
  /// The places of its first element in the source, and of its first result.
  std::int64_t top = 0;
  std::int64_t first_result = 0;
  std::int64_t first_row = 0;
  int rows = 0;

  __device__ Segment(const StreamedTopkJob& job, int warp) {
    const math::Reduction& shape = job.arrays.reduction;
    std::int64_t line = std::int64_t{blockIdx.x - job.first_block} * StreamedTopkJob::kWarps + warp;
    const std::int64_t number = job.segments == 1 ? (line < job.lines() ? 0 : 1) : line / job.lines();
    if (number >= job.segments) return;
    line -= number * job.lines();
    const std::int64_t outer = shape.inners == 1 ? line : line / shape.inners;
    const std::int64_t inner = line - outer * shape.inners;
    const std::int64_t usual = job.segments == 1 ? shape.length : shape.length / job.segments;
    first_row = number * usual;
    rows = static_cast<int>(number + 1 == job.segments ? shape.length - first_row : usual);
    top = (outer * shape.length + first_row) * shape.inners + inner;
    first_result = (outer * job.segments + number) * job.arrays.k * shape.inners + inner;
  }
};

/// Loads the keys of the rows `first + 32 * i`, with 0 for those past the end.
template <typename Key, int kPerLane, typename Stride>
__device__ __forceinline__ void load_keys(const TopkArrays& arrays, const Segment& segment, int first,
                                          Stride stride, Key (&keys)[kPerLane]) {
  const int left = segment.rows - first;
  arrays.ordering.visit_word<Key>([&](auto word) {
    const auto* own =
        static_cast<const typename decltype(word)::Type*>(arrays.source) + segment.top + first * stride();
    __builtin_assume(__isGlobal(own));
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      if (32 * i < left) keys[i] = own[32 * i * stride()];
    }
  });
  const math::Ordering ordering = arrays.ordering;
#pragma unroll
  for (int i = 0; i < kPerLane; ++i) keys[i] = 32 * i < left ? ordering.key_of(keys[i]) : 0;
}

template <typename Key, int kPerLane>
__global__ void __launch_bounds__(kBlockThreads, 3) streamed_topk(Grid<StreamedTopkJob> grid) {
  constexpr int kWarps = StreamedTopkJob::kWarps;
  constexpr int kAtOnce = 8;
  __shared__ typename WarpSelection<Key>::Held held[kWarps];
  __shared__ Key exchange[kWarps][32 * kAtOnce + 4];
  const StreamedTopkJob& job = job_of_block(grid);
  const std::int64_t inners = job.arrays.reduction.inners;
  const int lane = threadIdx.x % 32;
  // The shuffle shows the compiler that all lanes take the same branches.
  const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  const Segment own(job, warp);
  // Where lines lie side by side, neighbouring threads load from neighbouring lines, and hand the keys over.
  const Segment loaded = inners == 1 ? own : Segment(job, threadIdx.x % kWarps);
  const int longest = inners == 1 ? own.rows : warp_greatest(static_cast<unsigned>(loaded.rows));

  WarpSelection<Key> selection(held[warp], static_cast<int>(job.arrays.k));
  for (int first = 0; first < longest; first += 32 * kPerLane) {
    Key keys[kPerLane] = {};
    if (inners == 1) {
      load_keys(
          job.arrays, own, first + lane, [] { return 1; }, keys);
    } else {
      load_keys(
          job.arrays, loaded, first + threadIdx.x / kWarps, [&] { return inners; }, keys);
#pragma unroll
      for (int base = 0; base < kPerLane; base += kAtOnce) {
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i)
          exchange[threadIdx.x % kWarps][32 * i + threadIdx.x / kWarps] = keys[base + i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) keys[base + i] = exchange[warp][32 * i + lane];
        __syncthreads();
      }
    }
    if (first < own.rows) selection.offer(keys, first);
  }
  if (own.rows == 0) return;
  selection.finish();
  for (int rank = lane; rank < job.arrays.k; rank += 32) {
    const unsigned row = held[warp].indices[rank];
    const std::int64_t element = own.top + row * inners;
    put_result(job.arrays, own.first_result + rank * inners,
               job.earlier_indices != nullptr ? job.earlier_indices[element] : own.first_row + row, element);
  }
}

__global__ void __launch_bounds__(kBlockThreads) sorted_topk(Grid<SortedTopkJob> grid) {
  const SortedTopkJob& job = job_of_block(grid);
  const math::Reduction shape = job.arrays.reduction;
  const std::int64_t place = std::int64_t{blockIdx.x - job.first_block} * kBlockThreads + threadIdx.x;
  const std::int64_t inner = place % shape.inners;
  const std::int64_t row = place / shape.inners % job.rows();
  const std::int64_t outer = place / shape.inners / job.rows();
  if (outer >= shape.outers) return;
  math::WideRanked& entry = job.entries[(outer * shape.inners + inner) * shape.length + row];
  if (job.is_sorted)
    return put_result(job.arrays, place, entry.index,
                      (outer * shape.length + entry.index) * shape.inners + inner);
  job.arrays.ordering.visit_any_word([&](auto word) {
    const auto* source = static_cast<const typename decltype(word)::Type*>(job.arrays.source);
    entry = {job.arrays.ordering.key_of<std::uint64_t>(source[place]), row};
  });
}

}  // namespace

cudaError_t launch(const Grid<ScannedTopkJob>& grid, const ScannedTopkJob& like, cudaStream_t stream) {
  const auto kernel = like.kind() ? scanned_topk<std::uint64_t> : scanned_topk<std::uint32_t>;
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<StreamedTopkJob>& grid, const StreamedTopkJob& like, cudaStream_t stream) {
  const auto [is_wide, is_short] = like.kind();
  const auto kernel = is_wide    ? streamed_topk<std::uint64_t, 16>
                      : is_short ? streamed_topk<std::uint32_t, StreamedTopkJob::kShortLine / 32>
                                 : streamed_topk<std::uint32_t, 32>;
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<SortedTopkJob>& grid, cudaStream_t stream) {
  sorted_topk<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
