#pragma once

#include "kernels/common/warp_sums.cuh"
#include "kernels/tensor/line_tiles.h"

namespace warpline::kernels {

/// One of LineTiles, as the threads of its block see it. They divide into teams, each of which takes a line
/// at a time. All of them must make the same calls.
class LineTile {
 public:
  /// The length of the array that holds a tile. Its gaps spread the lines over the banks.
  static constexpr int kPlaces = LineTiles::kElements + LineTiles::kElements / 32;

  struct Line {
    /// The line's index among the outers, and among the inners.
    std::int64_t outer;
    std::int64_t inner;
    /// A team that has no line left gets one of no rows.
    int rows;
    int top;
    int pitch;

    __device__ int place(int row) const { return place_of(top + row * pitch); }
  };

  __device__ LineTile(const LineTiles& tiles, unsigned number)
      : segment_(number / tiles.strips % tiles.segments),
        inners_(tiles.reduction.inners),
        outer_(std::int64_t{number / tiles.strips / tiles.segments} * tiles.slabs),
        inner_(std::int64_t{number % tiles.strips} * tiles.columns),
        pitch_(tiles.columns) {
    const std::int64_t first_row = std::int64_t{segment_} * tiles.rows;
    start_ = (outer_ * tiles.reduction.length + first_row) * inners_ + inner_;
    slabs_ = static_cast<int>(math::lesser<std::int64_t>(tiles.slabs, tiles.reduction.outers - outer_));
    rows_ = static_cast<int>(math::lesser<std::int64_t>(tiles.rows, tiles.reduction.length - first_row));
    columns_ = static_cast<int>(math::lesser<std::int64_t>(pitch_, inners_ - inner_));
    team_bits_ = min(32 - __clz(tiles.slabs * pitch_ - 1), kBlockBits);
  }

  __device__ unsigned segment() const { return segment_; }
  __device__ int team_size() const { return kBlockThreads >> team_bits_; }
  /// Neighbouring threads take neighbouring elements, whether those lie along a line or across the lines.
  __device__ int member() const {
    return pitch_ == 1 ? threadIdx.x & (team_size() - 1) : threadIdx.x >> team_bits_;
  }

  /// Fills `stage` with `convert(element)`, and syncs.
  template <typename T, typename Staged, typename Convert>
  __device__ void load(const T* source, Staged* stage, Convert convert) const {
    __builtin_assume(__isGlobal(source));
    T loaded[LineTiles::kElementsPerThread] = {};
    for_each_element(source, [&](int i, const T* element) { loaded[i] = *element; });
#pragma unroll
    for (int i = 0; i < LineTiles::kElementsPerThread; ++i) stage[own_place(i)] = convert(loaded[i]);
    __syncthreads();
  }

  /// Syncs, and copies `stage` to the tile's place in an array of the source's shape.
  template <typename T>
  __device__ void store(const T* stage, T* destination) const {
    __builtin_assume(__isGlobal(destination));
    __syncthreads();
    for_each_element(destination, [&](int i, T* element) { *element = stage[own_place(i)]; });
  }

  template <typename Visit>
  __device__ void for_each_line(Visit visit) const {
    const int teams = 1 << team_bits_;
    const int team = pitch_ == 1 ? threadIdx.x >> (kBlockBits - team_bits_) : threadIdx.x & (teams - 1);
    for (int first = 0; first < slabs_ * pitch_; first += teams) {
      const int line = first + team;
      const int slab = pitch_ == 1 ? line : line / pitch_;
      const int column = line - slab * pitch_;
      visit(Line{outer_ + slab, inner_ + column, slab < slabs_ && column < columns_ ? rows_ : 0,
                 slab * rows_ * pitch_ + column, pitch_});
    }
  }

  /// Gives every member of a team the combination of their values. `merge` must be commutative.
  template <typename T, typename Merge>
  __device__ T combine(T value, Merge merge) const {
    __shared__ T of_threads[kBlockThreads];
    // The members of a team differ in the bits of their index from `low` up to `high`.
    const int low = pitch_ == 1 ? 1 : 1 << team_bits_;
    const int high = low * team_size();
    for (int distance = low; distance < min(high, 32); distance *= 2)
      value = merge(value, exchanged(value, distance));
    const int step = max(low, 32);
    if (step >= high) return value;
    of_threads[threadIdx.x] = value;
    __syncthreads();
    const int first = threadIdx.x & ~(high - step);
    value = of_threads[first];
    for (int other = step; other < high; other += step) value = merge(value, of_threads[first + other]);
    __syncthreads();
    return value;
  }

 private:
  static constexpr int kBlockBits = 8;
  static_assert(1 << kBlockBits == kBlockThreads);

  __device__ static int place_of(int element) {
    return element + (element >> 5);
  }
  __device__ static int own_place(int i) {
    return place_of(threadIdx.x) + i * place_of(kBlockThreads);
  }

  template <typename T, typename Visit>
  __device__ void for_each_element(T* array, Visit visit) const {
    const int left = slabs_ * rows_ * pitch_ - threadIdx.x;
    if (pitch_ == inners_) {
      T* own = array + start_ + threadIdx.x;
#pragma unroll
      for (int i = 0; i < LineTiles::kElementsPerThread; ++i) {
        if (i * kBlockThreads < left) visit(i, own + i * kBlockThreads);
      }
      return;
    }
    const int shift = __ffs(pitch_) - 1;
#pragma unroll
    for (int i = 0; i < LineTiles::kElementsPerThread; ++i) {
      const int element = threadIdx.x + i * kBlockThreads;
      const int column = element & (pitch_ - 1);
      if (i * kBlockThreads < left && column < columns_)
        visit(i, array + start_ + (element >> shift) * inners_ + column);
    }
  }

  unsigned segment_;
  std::int64_t inners_;
  std::int64_t outer_;
  std::int64_t inner_;
  int pitch_;
  std::int64_t start_;
  int slabs_;
  int rows_;
  int columns_;
  /// There are two to this power of teams.
  int team_bits_;
};

}  // namespace warpline::kernels
