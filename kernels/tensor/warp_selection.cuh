#pragma once

#include "kernels/common/warp_sums.cuh"
#include "kernels/tensor/ranking.h"

namespace warpline::kernels {

// From sm_80 on, one instruction reduces integers of 32 bits. ptxas 13.0 may give it a stale predicate, so a
// call of these two must never be all that a condition guards.

__device__ __forceinline__ int warp_count(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, value);
#else
  return warp_total(value);
#endif
}

template <typename Key>
__device__ __forceinline__ Key warp_greatest(Key value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Key) == 4) {
    value = __reduce_max_sync(~0U, value);
  } else
#endif
  {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) value = max(value, exchanged(value, distance));
  }
  return value;
}

/// A warp's search for the K greatest keys of a stream, with K up to 128. It holds, in the order in which
/// they came, the keys that may still be among them. When there are too many, it bisects for a higher bar
/// that K of them still reach. All lanes must make the same calls.
template <typename Key>
class WarpSelection {
 public:
  static constexpr int kCapacity = 256;

  /// The shared memory of one warp.
  struct Held {
    Key keys[kCapacity];
    unsigned indices[kCapacity];
  };

  __device__ WarpSelection(Held& held, int k)
      : held_(held),
        k_(k),
        sorted_(k <= kFewKeys ? 32
                : k <= 52     ? 64
                              : 128) {}

  /// Takes the next keys, of which `keys[i]` has the index `first + 32 * i + lane`. The stream may end in
  /// zeros that are not its own, since those lose every tie.
  template <int kPerLane>
  __device__ void offer(const Key (&keys)[kPerLane], unsigned first) {
    const int passing = warp_count(count_ == 0 || bar_ == ~Key{0} ? 0 : own_count_from(keys, bar_ + 1));
    if (passing == 0 && count_ > 0) return;
    const bool is_full = count_ == 0 || count_ + passing > kCapacity;
    int ties = is_full ? raise_bar(keys) : kAllTies;
    const Key least = is_full ? bar_ : bar_ + 1;
    const auto append = [&](auto pass) {
#pragma unroll
      for (int i = 0; i < kPerLane; ++i)
        keep<static_cast<Pass>(pass.kValue)>(keys[i], first + 32 * i + lane(), keys[i] >= least, ties);
    };
    if (ties != kAllTies) {
      append(math::Count<Pass::counted_ties>());
    } else {
      (is_full ? k_ : passing) <= kFewKeys ? append(math::Count<Pass::few>())
                                           : append(math::Count<Pass::many>());
    }
    __syncwarp();
  }

  /// Leaves the indices of the K greatest at the start of `Held::indices`, in their order.
  __device__ void finish() {
    const Key none[1] = {};
    if (count_ > sorted_) raise_bar(none);
    sorted_ == 32 ? sort<1>() : sorted_ == 64 ? sort<2>() : sort<4>();
  }

 private:
  using Ranked = math::Ranked<Key, Key>;
  static constexpr int kHeldPerLane = kCapacity / 32;
  static constexpr int kFewKeys = 24;
  static constexpr int kAllTies = -1;
  /// Tells which keys are expected to pass, so that each case has code of its own.
  enum Pass { few, many, counted_ties };

  __device__ static unsigned lane() {
    return threadIdx.x % 32;
  }

  template <int N>
  __device__ static int own_count_from(const Key (&keys)[N], Key least) {
    int count = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (keys[i] >= least) ++count;
    }
    return count;
  }

  /// Sorts a key of each lane, so that lane 0 gets the greatest.
  __device__ static Key sorted_lanes(Key key) {
#pragma unroll
    for (int run = 2; run <= 32; run *= 2) {
#pragma unroll
      for (int distance = run / 2; distance > 0; distance /= 2) {
        const Key other = exchanged(key, distance == run / 2 ? run - 1 : distance);
        key = (lane() & distance) == 0 ? max(key, other) : min(key, other);
      }
    }
    return key;
  }

  /// Appends the lanes' keys that pass. With `counted_ties`, only the first `ties` of those at the bar do.
  template <Pass kPass>
  __device__ void keep(Key key, unsigned index, bool passes, int& ties) {
    const unsigned lower_lanes = (1U << lane()) - 1;
    if constexpr (kPass == Pass::counted_ties) {
      const unsigned tied = __ballot_sync(~0U, passes && key == bar_);
      passes = passes && (key != bar_ || __popc(tied & lower_lanes) < ties);
      ties = max(ties - __popc(tied), 0);
    }
    const unsigned passed = __ballot_sync(~0U, passes);
    if (kPass == Pass::few && passed == 0) return;
    if (passes) {
      const int place = count_ + __popc(passed & lower_lanes);
      held_.keys[place] = key;
      held_.indices[place] = index;
    }
    count_ += __popc(passed);
  }

  /// Finds a bar that at least K of the held keys and of `keys` reach, and no more than can be sorted, and
  /// drops the held ones below it. Where many are equal there may be no such bar. It is then the Kth key, and
  /// the result tells how many more that equal it are wanted.
  template <int N>
  __device__ int raise_bar(const Key (&keys)[N]) {
    const int held = count_;
    Key own[kHeldPerLane] = {};
    Key greatest = 0;
#pragma unroll
    for (int i = 0; i < kHeldPerLane; ++i) {
      if (32 * i + lane() < held) own[i] = held_.keys[32 * i + lane()];
      greatest = max(greatest, own[i]);
    }
#pragma unroll
    for (int i = 0; i < N; ++i) greatest = max(greatest, keys[i]);

    // The Kth of the lanes' greatest keys, or else the last, is near the answer. The search gallops from
    // there.
    Key high = warp_greatest(greatest);
    Key probe = ~warp_greatest(~greatest);
    if (k_ <= kFewKeys) probe = __shfl_sync(~0U, sorted_lanes(greatest), k_ - 1);
    probe = max(probe, bar_ + 1);
    Key step = high - probe;
    int above = 0;
    int ties = 0;
    while (bar_ < high) {
      const int count = warp_count(own_count_from(keys, probe) + (held > 0 ? own_count_from(own, probe) : 0));
      if (count < k_) {
        high = probe - 1;
        above = count;
      } else {
        bar_ = probe;
        ties = count <= sorted_ ? kAllTies : 0;
        if (ties == kAllTies) break;
      }
      step = min(step, (high - bar_) / 2);
      probe = high - step;
      step = 2 * step + 1;
    }
    if (ties != kAllTies) ties = k_ - above;

    count_ = 0;
    int wanted = ties == kAllTies ? kCapacity : ties;
#pragma unroll
    for (int i = 0; i < kHeldPerLane; ++i) {
      if (32 * i >= held) break;
      const bool is_held = 32 * i + lane() < held;
      const unsigned index = is_held ? held_.indices[32 * i + lane()] : 0;
      __syncwarp();
      keep<Pass::counted_ties>(own[i], index, is_held && own[i] >= bar_, wanted);
    }
    __syncwarp();
    return ties == kAllTies ? kAllTies : wanted;
  }

  /// A bitonic sort, in which a lane has `kPerLane` neighbouring entries.
  template <int kPerLane>
  __device__ void sort() {
    Ranked own[kPerLane];
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      const int place = 32 * i + lane();
      own[i] = place < count_ ? Ranked{held_.keys[place], held_.indices[place]} : Ranked{0, ~Key{0}};
    }
#pragma unroll
    for (int run = 2; run <= 32 * kPerLane; run *= 2) {
      // A merge first compares each entry with its mirror image in the run, so that all runs descend.
#pragma unroll
      for (int distance = run / 2; distance > 0; distance /= 2)
        compare_with(own, distance == run / 2 ? run - 1 : distance, distance);
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) held_.indices[kPerLane * lane() + i] = own[i].index;
    __syncwarp();
  }

  /// Orders each entry with the one whose place differs in the bits `flipped`, the highest of which is `top`.
  template <int kPerLane>
  __device__ __forceinline__ static void compare_with(Ranked (&own)[kPerLane], int flipped, int top) {
    Ranked others[kPerLane];
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      others[i] = own[i ^ flipped % kPerLane];
      if (top >= kPerLane) others[i] = exchanged(others[i], flipped / kPerLane);
    }
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      if (top >= kPerLane) {
        if (others[i].precedes(own[i]) == ((lane() & top / kPerLane) == 0)) own[i] = others[i];
      } else if ((i & top) == 0 && others[i].precedes(own[i])) {
        own[i ^ flipped] = own[i];
        own[i] = others[i];
      }
    }
  }

  Held& held_;
  int k_;
  /// The most keys that the last sort takes.
  int sorted_;
  int count_ = 0;
  /// Once any keys are held, K of them are at least this.
  Key bar_ = 0;
};

}  // namespace warpline::kernels
