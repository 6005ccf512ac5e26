#pragma once

#include <climits>

#include "kernels/common/team.h"
#include "kernels/common/warp_sums.cuh"
#include "kernels/homography/fit_problem.h"

// A warp and a block implement the teams that kernels/common/team.h describes. Their sums are taken in a
// fixed order.

namespace warpline::kernels {

struct WarpTeam {
  __device__ bool is_leader() const { return threadIdx.x % 32 == 0; }
  __device__ void sync() const { __syncwarp(); }

  template <typename Visit>
  __device__ void for_each(int count, Visit visit) const {
    for (int i = threadIdx.x % 32; i < count; i += 32) visit(i);
    __syncwarp();
  }

  template <typename ValueOf>
  __device__ std::int64_t total_in_stretches(int first, int end, int length, int period,
                                             ValueOf value_of) const {
    std::int64_t own = 0;
    for (; first < end; first += period) {
      for (int i = first + threadIdx.x % 32; i < min(first + length, end); i += 32) own += value_of(i);
    }
    return warp_total(own);
  }

  template <typename Test>
  __device__ std::uint32_t ballot(Test test) const {
    return __ballot_sync(~0U, test(threadIdx.x % 32));
  }

  template <int N, typename Add>
  __device__ math::Sums<N> sum_floats(int count, Add add) const {
    float own[N] = {};
    for (int i = threadIdx.x % 32; i < count; i += 32) add(i, own);
    math::Sums<N> sums;
#pragma unroll
    for (int n = 0; n < N; ++n) sums.values[n] = warp_total(own[n]);
    return sums;
  }
};

template <int kThreads>
struct BlockTeam {
  static constexpr bool kKeepsOrder = false;
  static constexpr int kWarps = kThreads / 32;

  __device__ bool is_leader() const { return threadIdx.x == 0; }
  __device__ void sync() const { __syncthreads(); }
  __device__ int claim(int* slot, int value) const { return atomicCAS(slot, 0, value); }
  __device__ int increment(int* slot) const { return atomicAdd(slot, 1); }
  template <typename T>
  __device__ void raise(T* slot, T value) const {
    atomicMax(slot, value);
  }
  __device__ void merge(unsigned* slot, unsigned bits) const { atomicOr(slot, bits); }
  __device__ void add(int* slot, int value) const { atomicAdd(slot, value); }
  __device__ void add(std::uint64_t* slot, std::uint64_t value) const {
    atomicAdd(reinterpret_cast<unsigned long long*>(slot), value);
  }

  template <typename Visit>
  __device__ void for_each(int count, Visit visit) const {
    for (int i = threadIdx.x; i < count; i += kThreads) visit(i);
    sync();
  }

  template <typename Visit>
  __device__ void for_each_warp(int count, Visit visit) const {
    // The shuffle shows the compiler that all lanes have the same index, so it need not guard their branches.
    for (int i = __shfl_sync(~0U, threadIdx.x / 32, 0); i < count; i += kWarps) visit(WarpTeam(), i);
    sync();
  }

  template <typename Test>
  __device__ bool any(int count, Test test) const {
    bool found = false;
    for (int i = threadIdx.x; i < count; i += kThreads) found |= test(i);
    return __syncthreads_or(found) != 0;
  }

  /// A warp takes each step, and only the exchanges wait for their turn.
  template <typename MaskOf, typename SlotOf, typename Put>
  __device__ void exchange_in_order(int steps, std::uint32_t* table, std::uint32_t first, MaskOf mask_of,
                                    SlotOf slot_of, Put put) const {
    const int warp = threadIdx.x / 32;
    for (int step = warp; step - warp < steps; step += kWarps) {
      const int index = 32 * step + threadIdx.x % 32;
      const std::uint32_t mask = step < steps ? mask_of(WarpTeam(), step) : 0;
      const int slot = (mask >> index % 32 & 1U) != 0 ? slot_of(index) : -1;
      std::uint32_t earlier = 0;
      for (int turn = 0; turn < kWarps; ++turn) {
        if (turn == warp && slot >= 0) earlier = atomicMax(&table[slot], first + index);
        sync();
      }
      earlier = as_in_order(earlier, slot, first + 32 * step);
      if (slot >= 0) put(index, earlier);
    }
  }

  template <typename ValueOf>
  __device__ int least(int count, ValueOf value_of) const {
    int own[1] = {INT_MAX};
    for (int i = threadIdx.x; i < count; i += kThreads) own[0] = min(own[0], value_of(i));
    reduce(own, [](int a, int b) { return min(a, b); });
    return own[0];
  }

  template <int N, typename Add>
  __device__ math::Sums<N> sum(int count, Add add) const {
    double own[N] = {};
    for (int i = threadIdx.x; i < count; i += kThreads) add(i, own);
    return total(own);
  }

  template <int N, typename Real, typename Add>
  __device__ math::Sums<N> sum_matches(const math::Matches<Real>& matches, Add add) const {
    Real own[N] = {};
#pragma unroll 2
    for (int i = threadIdx.x; i < matches.count; i += kThreads) add(matches.at(i), own);
    return total(own);
  }

  template <typename ValueOf>
  __device__ int arg_max(int count, ValueOf value_of) const {
    unsigned long long own[1] = {};
    for (int i = threadIdx.x; i < count; i += kThreads)
      own[0] = max(own[0], math::candidate_key(value_of(i), i));
    reduce(own, [](unsigned long long a, unsigned long long b) { return max(a, b); });
    return own[0] == 0 ? 0 : static_cast<int>(~own[0]);
  }

  template <typename ValueOf>
  __device__ auto total(int count, ValueOf value_of) const {
    using T = decltype(value_of(0));
    T own[1] = {};
    for (int i = threadIdx.x; i < count; i += kThreads) own[0] += value_of(i);
    reduce(own, [](T a, T b) { return a + b; });
    return own[0];
  }

  /// Each warp takes a run of the indices, which it goes through once to count and once to put.
  template <typename ValueOf, typename Put>
  __device__ auto prefix_sums(int count, ValueOf value_of, Put put) const {
    using T = decltype(value_of(0));
    __shared__ T of_warps[kWarps];
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const int run = (count + kThreads - 1) / kThreads * 32;
    const int end = min((warp + 1) * run, count);
    T own = 0;
#pragma unroll 4
    for (int i = warp * run + lane; i < end; i += 32) own += value_of(i);
    own = warp_total(own);
    if (lane == 0) of_warps[warp] = own;
    sync();
    T before = warp_total<T>(lane < warp ? of_warps[lane] : 0);
    const T all = warp_total<T>(lane < kWarps ? of_warps[lane] : 0);
    for (int first = warp * run; first < end; first += 32) {
      const T value = first + lane < end ? value_of(first + lane) : 0;
      const T through = warp_prefix_sum(value);
      if (first + lane < end) put(first + lane, before + through - value, value);
      before += __shfl_sync(~0U, through, 31);
    }
    sync();
    return all;
  }

  template <typename CountOf, typename Put>
  __device__ int compact(int count, CountOf count_of, Put put) const {
    return prefix_sums(
        count, [&](int i) -> int { return count_of(i); },
        [&](int i, int place, int wanted) {
          if (wanted > 0) put(i, place);
        });
  }

 private:
  /// Takes what a warp's lanes found in their slots as they raised those to `first` plus their numbers, and
  /// returns what they would have found in order. They nearly always were in order, and if not, one has seen
  /// a later lane.
  __device__ static std::uint32_t as_in_order(std::uint32_t found, int slot, std::uint32_t first) {
    const unsigned lane = threadIdx.x % 32;
    if (!__any_sync(~0U, found > first + lane)) return found;
    const unsigned peers = __match_any_sync(~0U, slot);
    const unsigned lower = peers & ((1U << lane) - 1);
    const std::uint32_t oldest =
        __shfl_sync(~0U, found, __ffs(peers & __ballot_sync(~0U, found < first)) - 1);
    return lower != 0 ? first + 31 - __clz(lower) : oldest;
  }

  /// Leaves the block's results with every thread.
  template <typename T, int N, typename Combine>
  __device__ void reduce(T (&values)[N], Combine combine) const {
    __shared__ T of_warps[kWarps][N];
#pragma unroll
    for (int n = 0; n < N; ++n) {
      for (int distance = 16; distance > 0; distance /= 2)
        values[n] = combine(values[n], __shfl_xor_sync(~0U, values[n], distance));
      if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][n] = values[n];
    }
    sync();
#pragma unroll
    for (int n = 0; n < N; ++n) {
      values[n] = of_warps[0][n];
      for (int warp = 1; warp < kWarps; ++warp) values[n] = combine(values[n], of_warps[warp][n]);
    }
    sync();
  }

  template <typename T, int N>
  __device__ math::Sums<N> total(T (&own)[N]) const {
    reduce(own, [](T a, T b) { return a + b; });
    math::Sums<N> sums;
#pragma unroll
    for (int n = 0; n < N; ++n) sums.values[n] = own[n];
    return sums;
  }
};

}  // namespace warpline::kernels
