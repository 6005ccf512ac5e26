#pragma once

#include <algorithm>
#include <climits>
#include <cstdint>
#include <utility>

#include "kernels/common/bits.h"
#include "kernels/common/stages.h"
#include "kernels/common/team.h"

namespace warpline::math {

/// The team of team.h that is one thread of a CPU. Tests make it go backwards where the order is free, since
/// a GPU keeps to none.
template <bool kGoesBackwards = false>
struct SerialTeam {
  static constexpr bool kKeepsOrder = !kGoesBackwards;

  bool is_leader() const { return true; }
  void sync() const {}
  int increment(int* slot) const { return (*slot)++; }
  template <typename T>
  void raise(T* slot, T value) const {
    *slot = std::max(*slot, value);
  }
  void merge(unsigned* slot, unsigned bits) const { *slot |= bits; }
  template <typename T>
  void add(T* slot, T value) const {
    *slot += value;
  }

  template <typename Visit>
  void for_each(int count, Visit visit) const {
    for (int i = 0; i < count; ++i) visit(kGoesBackwards ? count - 1 - i : i);
  }

  template <typename Visit>
  void for_each_warp(int count, Visit visit) const {
    for_each(count, [&](int i) { visit(*this, i); });
  }

  template <int N, typename Add>
  Sums<N> sum_floats(int count, Add add) const {
    float own[N] = {};
    for (int i = 0; i < count; ++i) add(i, own);
    Sums<N> sums{};
    std::ranges::copy(own, sums.values);
    return sums;
  }

  template <typename Test>
  bool any(int count, Test test) const {
    bool found = false;
    for_each(count, [&](int i) { found |= test(i); });
    return found;
  }

  template <typename ValueOf>
  int least(int count, ValueOf value_of) const {
    int least = INT_MAX;
    for_each(count, [&](int i) { least = std::min(least, value_of(i)); });
    return least;
  }

  template <typename ValueOf>
  auto total(int count, ValueOf value_of) const {
    decltype(value_of(0)) sum = 0;
    for_each(count, [&](int i) { sum += value_of(i); });
    return sum;
  }

  template <typename ValueOf>
  std::int64_t total_in_stretches(int first, int end, int length, int period, ValueOf value_of) const {
    std::int64_t total = 0;
    for (; first < end; first += period) {
      int sum = 0;
      for (int i = first; i < std::min(first + length, end); ++i) sum += value_of(i);
      total += sum;
    }
    return total;
  }

  template <typename Test>
  std::uint32_t ballot(Test test) const {
    // Compilers test all the indices in vectors, and a product then gathers each eight bits.
    std::uint8_t passes[32];
    for (int i = 0; i < 32; ++i) passes[i] = test(i) ? 1 : 0;
    std::uint32_t mask = 0;
    for (int i = 0; i < 32; i += 8) mask |= load_aligned(&passes[i]) * 0x0102040810204080 >> 56U << i;
    return mask;
  }

  template <typename MaskOf, typename SlotOf, typename Put>
  void exchange_in_order(int steps, std::uint32_t* table, std::uint32_t first, MaskOf mask_of, SlotOf slot_of,
                         Put put) const {
    for (int step = 0; step < steps; ++step) {
      for (std::uint32_t mask = mask_of(*this, step); mask != 0; mask &= mask - 1) {
        const std::int64_t i = std::int64_t{32} * step + lowest_bit(mask);
        put(i, std::exchange(table[slot_of(i)], first + i));
      }
    }
  }

  template <typename ValueOf, typename Put>
  auto prefix_sums(int count, ValueOf value_of, Put put) const {
    decltype(value_of(0)) sum = 0;
    for (int i = 0; i < count; ++i) {
      const auto value = value_of(i);
      put(i, sum, value);
      sum += value;
    }
    return sum;
  }

  /// Runs all the groups of each stage in turn.
  template <typename Job, typename... Stage>
  void run(Stages<Stage...> /*stages*/, const Job& job) const {
    (for_each(Stage::groups(job),
              [&](int group) {
                typename Stage::Shared shared;
                Stage::run(*this, shared, job, group);
              }),
     ...);
  }
};

}  // namespace warpline::math
