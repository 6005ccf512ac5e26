#pragma once

#include "kernels/common/warp_sums.cuh"
#include "kernels/tensor/tiles.h"

// The tiles of tiles.h, as the threads of their block see them. All of those must make the same calls.

namespace warpline::kernels {

/// The threads that share a line. Their indices differ in the bits from `low` up to `low * size`, which are
/// both powers of two. A member has the rows `member()`, `member() + size` and so on.
struct LineTeam {
  int low;
  int size;

  __device__ int member() const { return threadIdx.x >> (__ffs(low) - 1) & (size - 1); }
  /// Tells how many of that many rows are this member's, and how many any member has at most.
  __device__ int own_of(int rows) const { return most_of(rows - member()); }
  __device__ int most_of(int rows) const { return max(rows + size - 1, 0) >> (__ffs(size) - 1); }

  /// Gives every member the combination of their values. `merge` must be commutative.
  template <typename T, typename Merge>
  __device__ T combine(T value, Merge merge) const {
    __shared__ T of_threads[kBlockThreads];
    const int high = low * size;
#pragma unroll 1
    for (int distance = low; distance < min(high, 32); distance *= 2)
      value = merge(value, exchanged(value, distance));
    const int step = max(low, 32);
    if (step >= high) return value;
    of_threads[threadIdx.x] = value;
    __syncthreads();
    const int first = threadIdx.x & ~(high - step);
    value = of_threads[first];
#pragma unroll 1
    for (int other = step; other < high; other += step) value = merge(value, of_threads[first + other]);
    __syncthreads();
    return value;
  }
};

/// Calls `visit(i)` for each i below `count`, and for up to three more below N. The loop is unrolled, so that
/// `visit` may index registers.
template <int N, typename Visit>
__device__ __forceinline__ void for_each_slot(int count, Visit visit) {
#pragma unroll
  for (int first = 0; first < N; first += 4) {
    if (first > 0 && first >= count) break;
#pragma unroll
    for (int i = first; i < first + 4; ++i) visit(i);
  }
}

class SlabTile {
 public:
  /// The length of the array that holds a tile. Its gaps spread the lines over the banks.
  static constexpr int kPlaces = SlabTiles::kElements + SlabTiles::kElements / 32;

  struct Line {
    std::int64_t outer;
    int inner;
    /// A team that has no line left gets one of no rows.
    int rows;
    int top;
    int pitch;

    __device__ int place(int row) const { return place_of(top + row * pitch); }
  };

  __device__ SlabTile(const SlabTiles& tiles, unsigned number)
      : outer_(std::int64_t{number} * tiles.slabs),
        slabs_(static_cast<int>(math::lesser<std::int64_t>(tiles.slabs, tiles.outers - outer_))),
        length_(tiles.length),
        inners_(tiles.inners) {
    teams_ = min(1 << (32 - __clz(tiles.slabs * inners_ - 1)), kBlockThreads);
  }

  /// Neighbouring threads take neighbouring elements, whether those lie along a line or across the lines.
  __device__ LineTeam team() const {
    return {inners_ == 1 ? 1 : teams_, kBlockThreads >> (__ffs(teams_) - 1)};
  }

  /// Fills `stage` with `convert(element)`, and syncs.
  template <typename T, typename Staged, typename Convert>
  __device__ void load(const T* source, Staged* stage, Convert convert) const {
    T loaded[SlabTiles::kElementsPerThread] = {};
    for_each_element(source, [&](int i, const T* element) { loaded[i] = *element; });
#pragma unroll
    for (int i = 0; i < SlabTiles::kElementsPerThread; ++i) stage[own_place(i)] = convert(loaded[i]);
    __syncthreads();
  }

  /// Syncs, and copies `stage` to the tile's place in an array of the source's shape.
  template <typename T>
  __device__ void store(const T* stage, T* destination) const {
    __syncthreads();
    for_each_element(destination, [&](int i, T* element) { *element = stage[own_place(i)]; });
  }

  template <typename Visit>
  __device__ void for_each_line(Visit visit) const {
    const int own = inners_ == 1 ? threadIdx.x >> (__ffs(team().size) - 1) : threadIdx.x & (teams_ - 1);
    for (int first = 0; first < slabs_ * inners_; first += teams_) {
      const int slab = inners_ == 1 ? first + own : (first + own) / inners_;
      const int inner = first + own - slab * inners_;
      visit(
          Line{outer_ + slab, inner, slab < slabs_ ? length_ : 0, slab * length_ * inners_ + inner, inners_});
    }
  }

 private:
  __device__ static int place_of(int element) {
    return element + (element >> 5);
  }
  __device__ static int own_place(int i) {
    return place_of(threadIdx.x) + i * place_of(kBlockThreads);
  }

  template <typename T, typename Visit>
  __device__ void for_each_element(T* array, Visit visit) const {
    __builtin_assume(__isGlobal(array));
    T* own = array + outer_ * (length_ * inners_) + threadIdx.x;
    const int left = slabs_ * length_ * inners_ - threadIdx.x;
#pragma unroll
    for (int i = 0; i < SlabTiles::kElementsPerThread; ++i) {
      if (i * kBlockThreads < left) visit(i, own + i * kBlockThreads);
    }
  }

  std::int64_t outer_;
  int slabs_;
  int length_;
  int inners_;
  int teams_;
};

/// A thread has a slot for up to `kRows` of its rows in each of `kLines` lines.
template <bool kAreShort>
struct ColumnTile {
  static constexpr int kRows = kAreShort ? ColumnTiles::kShortRows : ColumnTiles::kMostRows;
  static constexpr int kLines = kAreShort ? ColumnTiles::kShortLines : 1;

  LineTeam team;
  std::int64_t inners;
  unsigned segment;
  std::int64_t outer;
  std::int64_t first_inner;
  /// The place of the thread's first element in the array.
  std::int64_t start;
  int own_rows;
  int most_rows;

  __device__ ColumnTile(const ColumnTiles& tiles, unsigned number)
      : inners(tiles.shape.inners),
        segment(number / tiles.strips % tiles.segments),
        outer(number / tiles.strips / tiles.segments) {
    const int threads_per_slab = kAreShort ? kBlockThreads : kBlockThreads >> (__ffs(tiles.slabs) - 1);
    team = {kAreShort ? kBlockThreads : tiles.width,
            kAreShort ? 1 : threads_per_slab >> (__ffs(tiles.width) - 1)};
    outer = outer * tiles.slabs + (threadIdx.x >> (__ffs(threads_per_slab) - 1));
    first_inner = std::int64_t{number % tiles.strips} * (kLines * team.low) + (threadIdx.x & (team.low - 1));
    const std::int64_t first_row = std::int64_t{segment} * tiles.rows;
    const auto rows =
        static_cast<int>(math::lesser<std::int64_t>(tiles.rows, tiles.shape.length - first_row));
    start = (outer * tiles.shape.length + first_row + team.member()) * inners + first_inner;
    own_rows = outer < tiles.shape.outers ? team.own_of(rows) : 0;
    most_rows = team.most_of(rows);
  }

  __device__ std::int64_t inner(int line) const { return first_inner + line * kBlockThreads; }
  /// Tells how many slots of that line hold an element.
  __device__ int filled(int line) const { return inner(line) < inners ? own_rows : 0; }

  /// Calls `visit(slot, element)` for each of the thread's elements of that line.
  template <typename T, typename Visit>
  __device__ __forceinline__ void for_each_element(T* array, int line, Visit visit) const {
    __builtin_assume(__isGlobal(array));
    T* element = array + start + line * kBlockThreads;
    const std::int64_t stride = team.size * inners;
    const int count = filled(line);
    for_each_slot<kRows>(most_rows, [&](int slot) {
      if (slot < count) visit(slot, element);
      element += stride;
    });
  }
};

}  // namespace warpline::kernels
