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

  /// The numbers only rise, so a maximum stores the last. The lanes of one slot nearly always take their
  /// turns in order, and if they do not, some lane sees a later one's number.
  template <typename SlotOf, typename Put>
  __device__ void exchange_in_order(std::uint32_t mask, std::uint32_t* table, std::uint32_t first,
                                    SlotOf slot_of, Put put) const {
    const unsigned lane = threadIdx.x % 32;
    const bool takes_part = (mask >> lane & 1U) != 0;
    const int slot = takes_part ? slot_of(lane) : -1;
    std::uint32_t earlier = takes_part ? atomicMax(&table[slot], first + lane) : 0;
    if (__any_sync(~0U, earlier > first + lane)) {
      const unsigned peers = __match_any_sync(~0U, slot);
      const unsigned lower = peers & ((1U << lane) - 1);
      earlier = __shfl_sync(~0U, earlier, __ffs(peers & __ballot_sync(~0U, earlier < first)) - 1);
      if (lower != 0) earlier = first + 31 - __clz(lower);
    }
    if (takes_part) put(lane, earlier);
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
  __device__ void raise(int* slot, int value) const { atomicMax(slot, value); }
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
