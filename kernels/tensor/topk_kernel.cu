#include "kernels/tensor/tiles.cuh"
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

/// Writes the K greatest of a line, of which this member has the first `filled` of `keys`. The other slots up
/// to `most` hold 0. Each member offers its best, and only the winner looks for its next.
template <typename Key, int N>
__device__ __forceinline__ void scan_line(const TopkArrays& arrays, std::int64_t outer, std::int64_t inner,
                                          LineTeam team, const Key (&keys)[N], int filled, int most) {
  using Ranked = math::Ranked<Key, Key>;
  const std::int64_t inners = arrays.reduction.inners;
  const std::int64_t top = outer * arrays.reduction.length * inners + inner;
  std::int64_t place = outer * arrays.k * inners + inner;
  unsigned left = filled == 0 ? 0 : ~0U >> (32 - filled);
  // The slots in `equal` hold the greatest key that is left.
  Key greatest = 0;
  unsigned equal = 0;
  for (auto ranks = static_cast<int>(arrays.k); ranks > 0; --ranks, place += inners) {
    if (equal == 0) {
      // The keys below the last one wrap around, and so come out above the others.
      Key wrapped = 0;
      for_each_slot<N>(most, [&](int slot) { wrapped = max(wrapped, keys[slot] - greatest); });
      greatest += wrapped;
      for_each_slot<N>(most, [&](int slot) {
        if (keys[slot] == greatest) equal |= 1U << slot;
      });
      equal &= left;
    }
    const unsigned row = (__ffs(equal) - 1) * team.size + team.member();
    const Ranked best = team.combine(left == 0 ? Ranked{0, ~Key{0}} : Ranked{greatest, row},
                                     [](Ranked a, Ranked b) { return a.precedes(b) ? a : b; });
    if (left == 0 || best.index != row) continue;
    left ^= equal & -equal;
    equal &= equal - 1;
    put_result(arrays, place, row, top + row * inners);
  }
}

template <typename Key, int kSlots>
__global__ void __launch_bounds__(kBlockThreads, 16 / sizeof(Key))
    slab_topk(Grid<ScannedTopkJob<SlabTiles>> grid) {
  __shared__ Key stage[SlabTile::kPlaces];
  const auto& job = job_of_block(grid);
  const TopkArrays arrays = job.arrays;
  const SlabTile tile(job.tiles, blockIdx.x - job.first_block);
  arrays.ordering.visit_word<Key>([&](auto word) {
    using Word = typename decltype(word)::Type;
    tile.load(static_cast<const Word*>(arrays.source), stage,
              [&](Word bits) { return arrays.ordering.key_of<Key>(bits); });
  });
  const LineTeam team = tile.team();
  const int most = team.most_of(job.tiles.length);
  tile.for_each_line([&](const SlabTile::Line& line) {
    const int filled = team.own_of(line.rows);
    Key keys[kSlots];
    for_each_slot<kSlots>(most, [&](int slot) {
      keys[slot] = slot < filled ? stage[line.place(team.member() + slot * team.size)] : 0;
    });
    scan_line(arrays, line.outer, line.inner, team, keys, filled, most);
  });
}

template <typename Key, bool kAreShort>
__global__ void __launch_bounds__(kBlockThreads, 16 / sizeof(Key))
    column_topk(Grid<ScannedTopkJob<ColumnTiles>> grid) {
  using Tile = ColumnTile<kAreShort>;
  const auto& job = job_of_block(grid);
  const TopkArrays& arrays = job.arrays;
  const math::Ordering ordering = arrays.ordering;
  const Tile tile(job.tiles, blockIdx.x - job.first_block);
  Key keys[Tile::kLines][Tile::kRows] = {};
  ordering.visit_word<Key>([&](auto word) {
    using Word = typename decltype(word)::Type;
#pragma unroll
    for (int line = 0; line < Tile::kLines; ++line)
      tile.for_each_element(static_cast<const Word*>(arrays.source), line,
                            [&](int slot, const Word* element) { keys[line][slot] = *element; });
  });
#pragma unroll
  for (int line = 0; line < Tile::kLines; ++line) {
    const int filled = tile.filled(line);
    for_each_slot<Tile::kRows>(tile.most_rows, [&](int slot) {
      keys[line][slot] = slot < filled ? ordering.key_of(keys[line][slot]) : 0;
    });
    scan_line(arrays, tile.outer, tile.inner(line), tile.team, keys[line], filled, tile.most_rows);
  }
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
__global__ void __launch_bounds__(kBlockThreads, sizeof(Key) * kPerLane < 128 ? 4 : 3)
    streamed_topk(Grid<StreamedTopkJob> grid) {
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
  int longest = loaded.rows;
  for (int distance = 1; distance < kWarps && inners > 1; distance *= 2)
    longest = max(longest, exchanged(longest, distance));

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

cudaError_t launch(const Grid<ScannedTopkJob<SlabTiles>>& grid, const ScannedTopkJob<SlabTiles>& like,
                   cudaStream_t stream) {
  const auto [is_wide, is_short] = like.kind();
  const auto kernel = is_wide    ? slab_topk<std::uint64_t, 32>
                      : is_short ? slab_topk<std::uint32_t, ColumnTiles::kShortRows>
                                 : slab_topk<std::uint32_t, 32>;
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<ScannedTopkJob<ColumnTiles>>& grid, const ScannedTopkJob<ColumnTiles>& like,
                   cudaStream_t stream) {
  const auto [is_wide, is_short] = like.kind();
  const auto kernel = is_wide
                          ? (is_short ? column_topk<std::uint64_t, true> : column_topk<std::uint64_t, false>)
                          : (is_short ? column_topk<std::uint32_t, true> : column_topk<std::uint32_t, false>);
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<StreamedTopkJob>& grid, const StreamedTopkJob& like, cudaStream_t stream) {
  const auto [is_wide, keys] = like.kind();
  const auto kernel = is_wide      ? streamed_topk<std::uint64_t, 16>
                      : keys == 8  ? streamed_topk<std::uint32_t, 8>
                      : keys == 16 ? streamed_topk<std::uint32_t, 16>
                                   : streamed_topk<std::uint32_t, 32>;
  kernel<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

cudaError_t launch(const Grid<SortedTopkJob>& grid, cudaStream_t stream) {
  sorted_topk<<<grid.blocks, kBlockThreads, 0, stream>>>(grid);
  return cudaGetLastError();
}

}  // namespace warpline::kernels
