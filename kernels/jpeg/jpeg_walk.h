#pragma once

#include "kernels/jpeg/jpeg_walk_dc.h"

// Finds where each block starts in the AC scans of a progressive file. A refining scan cannot be entered
// midway, as a baseline scan can, because the bits after a symbol depend on which coefficients the earlier
// scans have made nonzero. So a warp follows each scan from its start, and what counts is the latency of one
// symbol. The warp's lanes prepare two tables, which leave two loads from shared memory for each symbol.

namespace warpline::math::jpeg {

/// The shared memory of the warp that walks one scan.
struct BandWalker {
  /// Blocks are prepared a lane each.
  static constexpr int kBlocks = 32;
  static constexpr int kQuickBits = 10;
  /// One symbol and its correction bits go at most this far beyond the window.
  static constexpr int kOvershoot = 96;

  struct State {
    /// The window starts at bit `base` of the scan, and the next symbol `at` bits after that.
    int base, at;
    /// This many more blocks are covered by the last end-of-band symbol.
    int run;
    /// The interval ends at the bit `end`, and before the block `stop`.
    int interval, end, stop;
    bool has_failed;
  };

  /// This is the symbol that would start at each bit of the window. It is invalid for a long word, and beyond
  /// the window.
  alignas(16) Symbol symbols[kWindowBits + kOvershoot];
  Symbol quick[1 << kQuickBits];
  /// For each block, entry n counts the coefficients that are known to be nonzero before the band's nth zero,
  /// from 1 on. Each of those has a correction bit. The rows' length keeps the lanes in different banks.
  std::uint8_t passed[kBlocks][68];
  /// This counts them in each block's whole band.
  std::uint8_t known[kBlocks];
  /// These two are the results: each block's start, and the places in the band that have become nonzero.
  int starts[kBlocks];
  std::uint64_t found[kBlocks];
  State state;

  template <typename Warp>
  WARPLINE_PORTABLE void begin(const Warp& warp, const Scan& scan, const Table& table) {
    warp.for_each(1 << kQuickBits, [&](int i) {
      quick[i] = table.lookup.symbols[i];
      if (i < kOvershoot) symbols[kWindowBits + i] = Symbol::invalid();
    });
    if (warp.is_leader()) {
      state = {
          -kWindowBits, kWindowBits, 0, 0, scan.interval_ends[0], lesser(scan.mcus_per_interval, scan.mcus),
          false};
    }
  }

  /// Walks up to kBlocks blocks from `first` on. `masks` are the component's, and hold nothing yet if this is
  /// its first scan.
  template <typename Warp>
  WARPLINE_PORTABLE void walk(const Warp& warp, const Scan& scan, const Scan::Part& part, int first,
                              std::uint64_t* masks, bool is_first_scan) {
    State now = state;
    if (now.has_failed) return;
    const int count = lesser(scan.mcus - first, int{kBlocks});
    const int length = scan.length();
    const bool refines = scan.refines;
    warp.for_each(refines ? count : 0, [&](int b) { prepare(b, masks[first + b] >> scan.first, length); });
    // No later scan asks what a scan of the lowest bit has found.
    const bool keeps = scan.shift > 0;
    now.has_failed = !(refines ? (keeps ? walk_blocks<true, true>(warp, scan, *part.ac, first, count, now)
                                        : walk_blocks<true, false>(warp, scan, *part.ac, first, count, now))
                               : walk_blocks<false, true>(warp, scan, *part.ac, first, count, now));
    if (warp.is_leader()) state = now;
    warp.sync();
    warp.for_each(now.has_failed ? 0 : count, [&](int b) {
      part.starts[first + b] = starts[b];
      const std::uint64_t before = is_first_scan ? 0 : masks[first + b];
      if (keeps || is_first_scan) masks[first + b] = before | found[b] << scan.first;
    });
  }

 private:
  WARPLINE_PORTABLE void prepare(int block, std::uint64_t history, int length) {
    std::uint8_t* const row = passed[block];
    int nonzero = 0;
    for (int k = 0; k < length; ++k, history >>= 1U) {
      row[k - nonzero + 1] = static_cast<std::uint8_t>(nonzero);
      nonzero += static_cast<int>(history & 1U);
    }
    known[block] = static_cast<std::uint8_t>(nonzero);
  }

  /// Moves the window on to the next symbol. Returns false if that lies beyond its interval.
  template <typename Warp>
  WARPLINE_PORTABLE bool slide(const Warp& warp, const Scan& scan, State& now) {
    const int bit = now.base + now.at;
    if (bit > now.end) return false;
    now.at = bit % 32;
    now.base = bit - now.at;
    const std::uint32_t* const words = scan.words + now.base / 32;
    if (bit + 2 * kWindowBits < now.end) prefetch(words + 2 * kWindowBits / 32);
    warp.sync();
    warp.for_each(kWindowBits / 8, [&](int eight) {
      const std::uint32_t window = window_at(words, 8 * eight);
      Symbol here[8];
      WARPLINE_UNROLL
      for (int i = 0; i < 8; ++i) here[i] = quick[window << i >> (32 - kQuickBits)];
      WARPLINE_UNROLL
      for (int i = 0; i < 8; ++i) symbols[8 * eight + i] = here[i];
    });
    return true;
  }

  template <bool kRefines, bool kKeeps, typename Warp>
  WARPLINE_PORTABLE bool walk_blocks(const Warp& warp, const Scan& scan, const Table& table, int first,
                                     int count, State& now) {
    const int length = scan.length();
    for (int b = 0; b < count;) {
      for (const int stop = lesser(count, now.stop - first); b < stop; ++b) {
        const int nonzero = kRefines ? known[b] : 0;
        int start = now.base + now.at;
        std::uint64_t places = 0;
        if (now.run > 0) {
          --now.run;
          start = ~start;
          now.at += nonzero;
        } else if (!walk_block<kRefines, kKeeps>(warp, scan, table, passed[b], length, nonzero, now,
                                                 places)) {
          return false;
        }
        if (warp.is_leader()) {
          starts[b] = start;
          if (kKeeps) found[b] = places;
        }
      }
      if (now.base + now.at > now.end) return false;
      if (first + b == now.stop && !end_interval(scan, now)) return false;
    }
    return true;
  }

  WARPLINE_PORTABLE static bool end_interval(const Scan& scan, State& now) {
    if (now.run > 0 || !fills_interval(now.base + now.at, now.end)) return false;
    now.at = now.end - now.base;
    if (++now.interval < scan.intervals) now.end = scan.interval_ends[now.interval];
    now.stop = lesser(now.stop + scan.mcus_per_interval, scan.mcus);
    return true;
  }

  /// A symbol's run counts zeros alone. In a first scan all the band is zeros.
  template <bool kRefines, bool kKeeps, typename Warp>
  WARPLINE_PORTABLE bool walk_block(const Warp& warp, const Scan& scan, const Table& table,
                                    const std::uint8_t* row, int length, int nonzero, State& now,
                                    std::uint64_t& places) {
    const int zeros = length - nonzero;
    int zeros_passed = 0;
    int corrections = 0;
    const auto take = [&](Symbol symbol) {
      zeros_passed += symbol.advance();
      now.at += symbol.bits() - corrections;
      if (kRefines) corrections = row[zeros_passed];
      now.at += corrections;
      if (kKeeps) places |= std::uint64_t{symbol.value_bits() > 0} << (zeros_passed + corrections - 1);
    };
    for (;;) {
      Symbol symbol = symbols[lesser(now.at, int{kWindowBits})];
      for (; zeros_passed + symbol.advance() < zeros; symbol = symbols[now.at]) take(symbol);
      // Most blocks end so, and each branch costs as much as a symbol.
      if (symbol.ends_one_block()) {
        now.at += symbol.bits() + nonzero - corrections;
        return true;
      }
      if (symbol.is_invalid()) {
        if (now.at >= kWindowBits) {
          if (!slide(warp, scan, now)) return false;
          continue;
        }
        symbol = table.find(window_at(scan.words, now.base + now.at), scan.ac_kind());
        if (symbol.is_invalid()) return false;
      }
      if (symbol.ends_block()) {
        now.run = symbol.run(window_at(scan.words, now.base + now.at)) - 1;
        now.at += symbol.bits() + nonzero - corrections;
        return true;
      }
      if (zeros_passed + symbol.advance() > zeros) return false;
      take(symbol);
      if (zeros_passed + corrections == length) return true;
    }
  }
};

/// One group takes the scans with DC, and one for each component takes its AC scans. Those run as a pipeline,
/// each a step behind the one before, so that they take about as long as the longest.
struct WalkScans {
  static constexpr int kWarps = 4;
  static constexpr int kThreads = 32 * kWarps;
  static constexpr int kStepBlocks = 4 * BandWalker::kBlocks;

  struct Shared {
    BandWalker walkers[kWarps];
    /// These are the numbers of the scans in the pipeline.
    int scans[kWarps];
  };

  static int groups(const ScansJob& job) { return 1 + job.frame.components; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const ScansJob& job, int group) {
    const bool is_unstuffed = !team.any(job.scan_count, [&](int i) {
      return job.scans[i].findings->bits == 0 || job.scans[i].findings->has_bad_restart != 0;
    });
    const bool is_walked =
        is_unstuffed && (group == 0 ? walk_dc_scans(team, job) : walk_ac_scans(team, shared, job, group - 1));
    if (team.is_leader()) job.is_walked[group] = is_walked ? 1 : 0;
  }

 private:
  template <typename Team>
  WARPLINE_PORTABLE static bool walk_ac_scans(const Team& team, Shared& shared, const ScansJob& job,
                                              int component) {
    std::uint64_t* const masks = job.masks + job.frame.first_slot(component);
    for (int next = 0, walked = 0;;) {
      int count = 0;
      for (; next < job.scan_count && count < kWarps; ++next) {
        if (job.scans[next].first == 0 || !job.scans[next].has(component)) continue;
        if (team.is_leader()) shared.scans[count] = next;
        ++count;
      }
      if (count == 0) return true;
      team.sync();
      team.for_each_warp(count, [&](const auto& warp, int w) {
        const Scan& scan = job.scans[shared.scans[w]];
        shared.walkers[w].begin(warp, scan, *scan.parts[component].ac);
      });
      const int blocks = job.frame.blocks_across(component) * job.frame.blocks_down(component);
      for (int step = 0; step < groups_of(blocks, kStepBlocks) + count - 1; ++step) {
        team.for_each_warp(lesser(count, step + 1), [&](const auto& warp, int w) {
          const Scan& scan = job.scans[shared.scans[w]];
          const int stop = lesser((step - w + 1) * kStepBlocks, blocks);
          for (int first = (step - w) * kStepBlocks; first < stop; first += BandWalker::kBlocks)
            shared.walkers[w].walk(warp, scan, scan.parts[component], first, masks, walked + w == 0);
        });
      }
      if (team.any(count, [&](int w) { return shared.walkers[w].state.has_failed; })) return false;
      walked += count;
    }
  }
};

using Walking = Stages<WalkScans>;

}  // namespace warpline::math::jpeg
