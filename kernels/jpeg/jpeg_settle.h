#pragma once

#include "kernels/jpeg/jpeg_decode_job.h"

// Finds where each block starts. Every stretch is decoded from a guess, and again from where the one before
// it ended, until nothing changes. That takes few rounds, because a decoder that starts in the wrong place
// soon falls into step (Weissenberger and Schmidt, 2021).

namespace warpline::math::jpeg {

/// 0 if the scan is irregular so far.
WARPLINE_PORTABLE int stretches_of(const DecodeJob& job) {
  return job.findings->has_bad_restart != 0 ? 0 : groups_of(job.findings->bits, kStretchBits);
}

/// The first that ends after `bit`, which lies in the scan.
WARPLINE_PORTABLE int interval_at(const DecodeJob& job, int bit) {
  int low = 0;
  for (int count = job.intervals; count > 1;) {
    const int half = count / 2;
    if (job.interval_ends[low + half - 1] <= bit) low += half;
    count -= half;
  }
  return low;
}

/// Decodes a stretch from `cursor`, whatever its bits are, and returns where that ends. Calls
/// `on_block(bit, DC difference)` for each block that starts in it. Flat cycles, in which no decoder falls
/// into step, are passed over quickly if `skip_flat()` agrees, `flat_blocks` at a time.
template <typename OnBlock, typename SkipFlat>
WARPLINE_PORTABLE Cursor walk(const DecodeJob& job, int stretch, Cursor cursor, OnBlock on_block,
                              SkipFlat skip_flat) {
  const int limit = lesser((stretch + 1) * kStretchBits, job.findings->bits);
  if (cursor.bit >= limit) return cursor;
  const int first_cb = job.frame.parts_before(1);
  const int first_cr = job.frame.parts_before(2);
  const int cycle = job.cycle;
  const int flat_bits = job.flat_bits;
  const std::uint32_t flat_window = job.flat_window;
  const std::uint32_t flat_mask = flat_bits == 0 ? ~0U : ~0U << (32 - flat_bits);
  const Lookup* const lookups = job.lookups;
  int interval = interval_at(job, cursor.bit);
  int interval_end = job.interval_ends[interval];
  int place = cursor.place;
  int coefficient = cursor.coefficient;
  BitReader reader(job.words, cursor.bit);
  while (reader.bit() < limit) {
    const std::uint32_t window = reader.window();
    const int left = interval_end - reader.bit();
    // One test, which seldom passes, keeps the threads of a warp together.
    if ((((window ^ flat_window) & flat_mask) | place | coefficient) == 0 && flat_bits > 0 &&
        flat_bits <= lesser(left, limit - reader.bit()) && skip_flat()) {
      reader.skip(flat_bits);
    } else {
      const int table = (place >= first_cb ? 2 : 0) + (place >= first_cr ? 2 : 0) + (coefficient > 0 ? 1 : 0);
      const Symbol symbol = lookups[table].find(window, job.codes[table], coefficient > 0);
      // What runs over an interval's end is its padding.
      if (coefficient == 0 && symbol.bits() <= left) on_block(reader.bit(), symbol.value(window));
      reader.skip(lesser(symbol.bits(), left));
      coefficient += symbol.advance();
      if (coefficient >= 64) {
        coefficient = 0;
        place = place + 1 == cycle ? 0 : place + 1;
      }
    }
    if (reader.bit() == interval_end) {
      place = coefficient = 0;
      if (++interval < job.intervals) interval_end = job.interval_ends[interval];
      // Empty intervals are damage, and would cost turns without using up bits.
      if (reader.bit() == interval_end) return {greater(limit, reader.bit()), 0, 0};
    }
  }
  return {reader.bit(), static_cast<std::int16_t>(place), static_cast<std::int16_t>(coefficient)};
}

/// Stretches that are being brought into step with the first of them.
struct Settling {
  const DecodeJob& job;
  Stretch* stretches;
  /// The first one's number, and how many they are.
  int first, count;
  /// Two lists of up to `count` stretches to decode again, for this round and the next; and their lengths.
  /// Those are few, so from a list they keep few warps busy.
  int* lists;
  int* lengths;

  /// True if the stretch is flat but for its ends.
  WARPLINE_PORTABLE bool decode(int i) const {
    int blocks = 0;
    int skips = 0;
    stretches[i].exit = walk(
        job, first + i, stretches[i].entry, [&](int, int) { ++blocks; }, [&] { return ++skips > 0; });
    stretches[i].blocks = blocks + skips * job.flat_blocks;
    return skips * job.flat_bits >= kStretchBits - 128;
  }

  WARPLINE_PORTABLE bool follows_on(int i) const { return stretches[i].entry == stretches[i - 1].exit; }

  /// Each must have been decoded from its entry, and is so afterwards. Goes on while some are out of step and
  /// `may_go_on(round, how many)`. True if none is.
  template <typename Team, typename MayGoOn>
  WARPLINE_PORTABLE bool settle(const Team& team, MayGoOn may_go_on) const {
    const auto check_next = [&](int i, int list) {
      if (i + 1 < count && !follows_on(i + 1)) lists[list * count + team.increment(&lengths[list])] = i + 1;
    };
    team.for_each(1, [&](int) { lengths[0] = 0; });
    team.for_each(count, [&](int i) { check_next(i, 0); });
    for (int round = 0;; ++round) {
      const int list = round % 2;
      const int* const stale = &lists[std::ptrdiff_t{list} * count];
      const int length = lengths[list];
      if (length == 0 || !may_go_on(round, length)) return length == 0;
      if (team.is_leader()) lengths[1 - list] = 0;
      team.for_each(length, [&](int n) { stretches[stale[n]].entry = stretches[stale[n] - 1].exit; });
      team.for_each(length, [&](int n) {
        decode(stale[n]);
        check_next(stale[n], 1 - list);
      });
    }
  }

  /// Settles the rest on one thread, which is quick where the picture is flat. It gives up on other
  /// repeating patterns, which the host decodes sooner.
  WARPLINE_PORTABLE bool march() const {
    constexpr int kMostBusyStretches = 256;
    int busy = 0;
    int blocks = 0;
    for (int i = 1; i < count; ++i) {
      if (follows_on(i)) continue;
      stretches[i].entry = stretches[i - 1].exit;
      if (!decode(i)) ++busy;
      blocks += stretches[i].blocks;
      if (busy > kMostBusyStretches || blocks > job.frame.blocks()) return false;
    }
    return true;
  }
};

/// Does most of the settling, for groups of stretches at once.
struct SettleGroups {
  static constexpr int kThreads = 256;
  static constexpr int kRounds = 4;

  struct Shared {
    Stretch stretches[kThreads];
    int lists[2 * kThreads];
    int lengths[2];
  };

  static int groups(const DecodeJob& job) { return groups_of(job.most_stretches(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const DecodeJob& job, int group) {
    const int first = group * kThreads;
    const int count = lesser(stretches_of(job) - first, int{kThreads});
    if (count <= 0) return;
    const Settling settling{job, shared.stretches, first, count, shared.lists, shared.lengths};
    team.for_each(count, [&](int i) {
      shared.stretches[i].entry = {(first + i) * kStretchBits, 0, 0};
      settling.decode(i);
    });
    settling.settle(team, [](int round, int) { return round < kRounds; });
    team.for_each(count, [&](int i) { job.stretches[first + i] = shared.stretches[i]; });
  }
};

/// Joins the groups, and numbers the blocks.
struct SettleScan {
  static constexpr int kThreads = 512;
  /// Rounds go on while every so many of them settle a quarter of what is left.
  static constexpr int kRoundsOfPatience = 16;

  struct Shared {
    int lengths[2];
    bool has_marched;
  };

  static int groups(const DecodeJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const DecodeJob& job, int /*group*/) {
    const int count = stretches_of(job);
    const Settling settling{job, job.stretches, 0, count, job.stale, shared.lengths};
    if (count == 0) return;
    int left_before = 2 * count;
    const bool is_settled = settling.settle(team, [&](int round, int left) {
      if (round % kRoundsOfPatience != 0) return true;
      const bool has_gained = 4 * left <= 3 * left_before;
      left_before = left;
      return has_gained;
    });
    if (!is_settled) {
      team.for_each(1, [&](int) { shared.has_marched = settling.march(); });
      if (!shared.has_marched) return;
    }
    const int blocks = team.prefix_sums(
        count, [&](int i) { return job.stretches[i].blocks; },
        [&](int i, int before, int) { job.stretches[i].blocks = before; });
    if (team.is_leader()) job.findings->is_settled = blocks == job.frame.blocks() ? 1 : 0;
  }
};

/// Stores each block's start and DC difference.
struct IndexBlocks {
  static constexpr int kThreads = 128;
  using Shared = NothingShared;

  static int groups(const DecodeJob& job) { return groups_of(job.most_stretches(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const DecodeJob& job, int group) {
    if (job.findings->is_settled == 0) return;
    const Frame frame = job.frame;
    for_share<kThreads>(team, group, stretches_of(job), [&](int stretch, int) {
      int mcu = job.stretches[stretch].blocks / frame.blocks_per_mcu();
      int place = job.stretches[stretch].blocks % frame.blocks_per_mcu();
      const auto on_block = [&](int bit, int difference) {
        const int slot = frame.slot_of(frame.block_at(mcu, place));
        job.starts[slot] = bit;
        job.dc_sums[slot] = static_cast<std::uint32_t>(difference);
        if (++place < frame.blocks_per_mcu()) return;
        place = 0;
        ++mcu;
      };
      walk(job, stretch, job.stretches[stretch].entry, on_block, [] { return false; });
    });
  }
};

}  // namespace warpline::math::jpeg
