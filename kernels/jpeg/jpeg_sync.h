#pragma once

#include "kernels/jpeg/jpeg_decode_job.h"

// Finds where each block starts. Every subsequence is decoded from a guess, and again from where the one
// before it ended, until nothing changes. That takes few rounds, because a decoder that starts in the wrong
// place soon synchronises by itself (Weissenberger and Schmidt, 2021).

namespace warpline::math::jpeg {

/// Returns the number of subsequences, or 0 if the scan is already known to be irregular.
WARPLINE_PORTABLE int subsequences_of(const DecodeJob& job) {
  return job.findings->has_bad_restart != 0 ? 0 : groups_of(job.findings->bits, kSubsequenceBits);
}

/// Returns the first interval that ends after `bit`, which must lie in the scan.
WARPLINE_PORTABLE int interval_at(const DecodeJob& job, int bit) {
  return last_at_most(job.intervals, bit, [&](int interval) { return job.interval_ends[interval - 1]; });
}

/// Decodes a subsequence from `cursor`, whatever its bits are, and returns where that ends. Calls
/// `on_block(bit, DC difference)` for each block that starts in it. Flat cycles, in which a decoder never
/// synchronises, are passed over quickly if `skip_flat()` agrees, `flat_blocks` at a time.
template <typename OnBlock, typename SkipFlat>
WARPLINE_PORTABLE Cursor walk(const DecodeJob& job, int subsequence, Cursor cursor, OnBlock on_block,
                              SkipFlat skip_flat) {
  const int limit = lesser((subsequence + 1) * kSubsequenceBits, job.findings->bits);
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
      const Symbol symbol = lookups[table].find(window, job.codes[table], kind_of_table(table));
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

/// Synchronises a range of subsequences with the first of them.
struct Synchroniser {
  const DecodeJob& job;
  Subsequence* subsequences;
  /// The range starts at subsequence number `first`, and has `count` of them.
  int first, count;
  /// There are two lists of up to `count` subsequences to decode again, for this round and the next, and
  /// their two lengths. Few need decoding again, and a list packs them into few warps.
  int* lists;
  int* lengths;

  /// Decodes subsequence `i` from its entry. Returns true if it is flat but for its ends.
  WARPLINE_PORTABLE bool decode(int i) const {
    int blocks = 0;
    int skips = 0;
    subsequences[i].exit = walk(
        job, first + i, subsequences[i].entry, [&](int, int) { ++blocks; }, [&] { return ++skips > 0; });
    subsequences[i].blocks = blocks + skips * job.flat_blocks;
    return skips * job.flat_bits >= kSubsequenceBits - 128;
  }

  WARPLINE_PORTABLE bool follows_on(int i) const { return subsequences[i].entry == subsequences[i - 1].exit; }

  /// Decodes subsequences again while some do not follow on from the one before, and `may_go_on(round, how
  /// many)` agrees. Each must already have been decoded from its entry, and that still holds afterwards.
  /// Returns true if all follow on.
  template <typename Team, typename MayGoOn>
  WARPLINE_PORTABLE bool synchronise(const Team& team, MayGoOn may_go_on) const {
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
      team.for_each(length, [&](int n) { subsequences[stale[n]].entry = subsequences[stale[n] - 1].exit; });
      team.for_each(length, [&](int n) {
        decode(stale[n]);
        check_next(stale[n], 1 - list);
      });
    }
  }

  /// Synchronises the rest on one thread, which is quick where the picture is flat. It gives up on other
  /// repeating patterns, which the host decodes sooner.
  WARPLINE_PORTABLE bool finish_serially() const {
    constexpr int kMostBusySubsequences = 256;
    int busy = 0;
    int blocks = 0;
    for (int i = 1; i < count; ++i) {
      if (follows_on(i)) continue;
      subsequences[i].entry = subsequences[i - 1].exit;
      if (!decode(i)) ++busy;
      blocks += subsequences[i].blocks;
      if (busy > kMostBusySubsequences || blocks > job.frame.blocks()) return false;
    }
    return true;
  }
};

/// Does most of the synchronisation, for groups of subsequences at once.
struct SyncGroups {
  static constexpr int kThreads = 256;
  static constexpr int kRounds = 4;

  struct Shared {
    Subsequence subsequences[kThreads];
    int lists[2 * kThreads];
    int lengths[2];
  };

  static int groups(const DecodeJob& job) { return groups_of(job.most_subsequences(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const DecodeJob& job, int group) {
    const int first = group * kThreads;
    const int count = lesser(subsequences_of(job) - first, int{kThreads});
    if (count <= 0) return;
    const Synchroniser synchroniser{job, shared.subsequences, first, count, shared.lists, shared.lengths};
    team.for_each(count, [&](int i) {
      shared.subsequences[i].entry = {(first + i) * kSubsequenceBits, 0, 0};
      synchroniser.decode(i);
    });
    synchroniser.synchronise(team, [](int round, int) { return round < kRounds; });
    team.for_each(count, [&](int i) { job.subsequences[first + i] = shared.subsequences[i]; });
  }
};

/// Joins the groups, and numbers the blocks.
struct SyncScan {
  static constexpr int kThreads = 512;
  /// Rounds go on as long as each run of this many synchronises a quarter of what is left.
  static constexpr int kRoundsOfPatience = 16;

  struct Shared {
    int lengths[2];
    bool has_finished;
  };

  static int groups(const DecodeJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const DecodeJob& job, int /*group*/) {
    const int count = subsequences_of(job);
    const Synchroniser synchroniser{job, job.subsequences, 0, count, job.stale, shared.lengths};
    if (count == 0) return;
    int left_before = 2 * count;
    const bool is_synchronised = synchroniser.synchronise(team, [&](int round, int left) {
      if (round % kRoundsOfPatience != 0) return true;
      const bool has_gained = 4 * left <= 3 * left_before;
      left_before = left;
      return has_gained;
    });
    if (!is_synchronised) {
      team.for_each(1, [&](int) { shared.has_finished = synchroniser.finish_serially(); });
      if (!shared.has_finished) return;
    }
    const int blocks = team.prefix_sums(
        count, [&](int i) { return job.subsequences[i].blocks; },
        [&](int i, int before, int) { job.subsequences[i].blocks = before; });
    if (team.is_leader()) job.findings->is_synchronised = blocks == job.frame.blocks() ? 1 : 0;
  }
};

/// Stores each block's start and DC difference.
struct IndexBlocks {
  static constexpr int kThreads = 128;
  using Shared = NothingShared;

  static int groups(const DecodeJob& job) { return groups_of(job.most_subsequences(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const DecodeJob& job, int group) {
    if (job.findings->is_synchronised == 0) return;
    const Frame frame = job.frame;
    for_each_in_group<kThreads>(team, group, subsequences_of(job), [&](int subsequence, int) {
      int mcu = job.subsequences[subsequence].blocks / frame.blocks_per_mcu();
      int place = job.subsequences[subsequence].blocks % frame.blocks_per_mcu();
      const auto on_block = [&](int bit, int difference) {
        const int slot = frame.slot_of(frame.block_at(mcu, place));
        job.starts[slot] = bit;
        job.dc_sums[slot] = static_cast<std::uint32_t>(difference);
        if (++place < frame.blocks_per_mcu()) return;
        place = 0;
        ++mcu;
      };
      walk(job, subsequence, job.subsequences[subsequence].entry, on_block, [] { return false; });
    });
  }
};

}  // namespace warpline::math::jpeg
