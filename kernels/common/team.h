#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

// Code that takes a team is run by a block or a warp on a GPU, and by one thread on a CPU. Every member
// computes the same decisions, and the members divide the loops. A team has:
//   is_leader()                     true for the one member that stores what all have computed
//   for_each(count, visit)          calls visit(i) for each index, and then syncs
//   sync()                          makes the members' stores visible to each other
// One that is a warp on a GPU also has:
//   sum_floats<N>(count, add)       the totals of add(i, float (&sums)[N]), for every member
//   total_in_stretches(first, end, length, period, value_of)
//                                   of ints, over the first `length` indices of every `period`, for every
//                                   member
//   ballot(test)                    a mask with a bit for each of 32 indices that passes test(i)
// One that is a block also has:
//   kKeepsOrder                     true if groups and indices run one at a time, from the first to the last
//   for_each_warp(count, visit)     calls visit(warp, i) for each index with a warp's team, and then syncs
//   any(count, test)                calls test(i) for each index, syncs, and tells whether any was true
//   least(count, value_of)          the same for the least of ints, which is INT_MAX if there are none
//   sum<N>(count, add)              the totals of add(i, double (&sums)[N]), for every member
//   sum_matches<N>(matches, add)    the same for add(Match<V>, V (&sums)[N]), where V may be a SIMD vector
//   arg_max(count, value_of)        the first index of the greatest float, none of which is negative
//   total(count, value_of)          of integers, for every member
//   prefix_sums(count, value_of, put)
//                                   calls put(i, total before i, value) for each index, syncs, and returns
//                                   the total; value_of(i) may be called twice, both before put(i)
//   compact(count, count_of, put)   gives each index count_of(i) places, in order, and returns their number;
//                                   calls put(i, first place) for those that get any, and then syncs
//   exchange_in_order(steps, table, first, mask_of, slot_of, put)
//                                   for each index i in turn, calls put(i, table[slot_of(i)]) and stores
//                                   first + i there, which must be more than all that the table holds. The
//                                   indices are 32 * step plus the bits of mask_of(warp, step).
//   claim(slot, value)              atomically fills the int at `slot` if it is 0, and returns what was there
//   increment(slot)                 atomically, and returns what was there
//   raise(slot, value)              atomically makes the number at least `value`
//   merge(slot, bits)               atomically sets those bits
//   add(slot, value)                atomically

namespace warpline::math {

template <int N>
struct Sums {
  double values[N];

  WARPLINE_PORTABLE double operator[](int i) const { return values[i]; }
};

/// Returns a key that rises with the score, and among equal scores falls with the number.
WARPLINE_PORTABLE unsigned long long candidate_key(float score, std::uint32_t number) {
  return score > 0 ? static_cast<unsigned long long>(with_same_bits<std::uint32_t>(score)) << 32U | ~number
                   : 0;
}

}  // namespace warpline::math
