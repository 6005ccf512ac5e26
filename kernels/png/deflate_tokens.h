#pragma once

#include "kernels/png/png_encode_job.h"

// Turns the filtered bytes into bytes and copies. The search gives each place one candidate, whatever the
// parse will make of it, so that both can be split among threads.

namespace warpline::math::png {

/// Only **anchors** are indexed: the bytes that differ from the one before, and are no residual of 0. An
/// anchor's candidate is the last one before it whose next few bytes have the same hash, if they are indeed
/// the same and within the window. A place in a run has the byte before it.
struct FindCandidates {
  static constexpr int kThreads = 256;
  static constexpr int kStep = 32;
  static constexpr int kGroupBytes = 2 * deflate::kWindowBytes;
  static constexpr int kHashBits = 13;

  struct Shared {
    std::uint32_t latest[1 << kHashBits];
  };

  static int groups(const EncodeJob& job) { return static_cast<int>(groups_of(job.size, kGroupBytes)); }

  /// A group first indexes the window before its bytes, in any order.
  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const EncodeJob& job, int group) {
    const std::int64_t first = std::int64_t{group} * kGroupBytes;
    const std::uint64_t key_mask = key_mask_of(job);
    team.for_each(1 << kHashBits, [&](int i) { shared.latest[i] = 0; });
    team.for_each_warp(group == 0 ? 0 : deflate::kWindowBytes / kStep, [&](const auto& warp, int back) {
      const std::int64_t at = first - kStep * (back + 1);
      const std::uint32_t anchors = anchors_of(warp, job.filtered + at, job.is_indexed);
      warp.for_each(kStep, [&](int i) {
        if ((anchors >> i & 1U) != 0)
          team.raise(&shared.latest[hash_of(job.filtered + at + i, key_mask)], place_of(at + i));
      });
    });
    search(team, shared, job, first, kGroupBytes, job.candidates + first);
  }

  /// Searches up to `count` bytes from `first`, with the window before them indexed. Both are multiples of
  /// kStep.
  template <typename Team>
  WARPLINE_PORTABLE static void search(const Team& team, Shared& shared, const EncodeJob& job,
                                       std::int64_t first, int count, std::uint16_t* candidates) {
    const int steps = groups_of(static_cast<int>(lesser<std::int64_t>(count, job.size - first)), kStep);
    const std::uint64_t key_mask = key_mask_of(job);
    const bool is_indexed = job.is_indexed;
    const std::uint8_t* const bytes = job.filtered + first;
    const std::uint32_t place = place_of(first);
    const auto begin_step = [=](const auto& warp, std::int64_t step) -> std::uint32_t {
      std::uint16_t* const marks = candidates + kStep * step;
      if (is_within_run(bytes + kStep * step)) {
        warp.for_each(kStep, [=](int i) { marks[i] = 1; });
        return 0;
      }
      mark_runs(warp, bytes + kStep * step, marks);
      return anchors_of(warp, bytes + kStep * step, is_indexed);
    };
    const auto check = [=](std::int64_t i, std::uint32_t earlier) {
      // Which way these tests go is beyond prediction, so they make masks.
      const std::uint32_t gap = place + static_cast<std::uint32_t>(i) - earlier;
      const std::uint32_t distance = gap & (0 - std::uint32_t{gap <= deflate::kWindowBytes});
      const std::uint64_t difference = load_unaligned(bytes + i) ^ load_unaligned(bytes + i - distance);
      candidates[i] =
          static_cast<std::uint16_t>(distance & (0 - std::uint32_t{(difference & key_mask) == 0}));
    };
    team.exchange_in_order(
        steps, shared.latest, place, begin_step, [=](std::int64_t i) { return hash_of(bytes + i, key_mask); },
        check);
  }

 private:
  /// Places are numbered so that 0 is out of every window.
  WARPLINE_PORTABLE static std::uint32_t place_of(std::int64_t at) {
    return static_cast<std::uint32_t>(at + deflate::kWindowBytes + 1);
  }

  /// A key has six bytes, since shorter copies cost more bits than the small residuals that they stand for.
  /// Indices are not small, and get three.
  WARPLINE_PORTABLE static std::uint64_t key_mask_of(const EncodeJob& job) {
    return job.is_indexed ? 0xFFFFFFU : 0xFFFFFFFFFFFFU;
  }

  template <typename Warp>
  WARPLINE_PORTABLE static std::uint32_t anchors_of(const Warp& warp, const std::uint8_t* step,
                                                    bool is_indexed) {
    const std::uint8_t any_value = is_indexed ? 1 : 0;
    return warp.ballot([=](int i) { return (step[i] != step[i - 1]) & ((step[i] | any_value) != 0); });
  }

  /// Most of a page or a chart lies in runs, which this passes over quickly.
  WARPLINE_PORTABLE static bool is_within_run(const std::uint8_t* step) {
    const std::uint64_t run = step[0] * std::uint64_t{0x0101010101010101};
    std::uint64_t differences = 0;
    WARPLINE_UNROLL
    for (int i = -8; i < kStep + 8; i += 8) differences |= load_aligned(step + i) ^ run;
    return differences == 0;
  }

  /// Six bytes that repeat the one before them get the distance 1, and all other places 0.
  template <typename Warp>
  WARPLINE_PORTABLE static void mark_runs(const Warp& warp, const std::uint8_t* __restrict__ bytes,
                                          std::uint16_t* __restrict__ candidates) {
    warp.for_each(kStep, [=](int i) {
      std::uint8_t differences = 0;
      WARPLINE_UNROLL
      for (int k = 0; k < 6; ++k) differences |= bytes[i + k] ^ bytes[i - 1];
      candidates[i] = differences == 0 ? 1 : 0;
    });
  }

  /// Where nearly all residuals are zeros, as in a gradient, a few bytes say little. The key then has twelve.
  WARPLINE_PORTABLE static int hash_of(const std::uint8_t* bytes, std::uint64_t key_mask) {
    constexpr std::uint64_t kOnes = 0x0101010101010101;
    constexpr std::uint64_t kMixer = 0x9E3779B185EBCA87;
    const std::uint64_t word = load_unaligned(bytes);
    const std::uint64_t nonzero = (((word & 127 * kOnes) + 127 * kOnes) | word) >> 7U & kOnes;
    const std::uint64_t is_quiet = 0 - std::uint64_t{nonzero * kOnes < std::uint64_t{3} << 56U};
    const std::uint64_t key = (word & key_mask) << 16U ^ (load_unaligned(bytes + 4) & is_quiet) >> 16U;
    return static_cast<int>(key * kMixer >> (64 - kHashBits));
  }
};

/// Parses each piece greedily. Where there is a candidate, a run and the row above are tried too. The best
/// copy is then extended backwards, since it may have begun before its anchor.
struct ParsePieces {
  static constexpr int kThreads = 32;
  using Shared = NothingShared;

  static int groups(const EncodeJob& job) { return groups_of(job.pieces(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job, int group) {
    for_each_in_group<kThreads>(team, group, job.pieces(), [&](int piece, int) {
      job.piece_starts[piece] = parse(job, piece, job.candidates + std::int64_t{piece} * kPieceBytes);
    });
  }

  /// Turns the piece's candidates into its entries, and returns their number. There are no more than bytes,
  /// so they overwrite only what has been read.
  WARPLINE_PORTABLE static int parse(const EncodeJob& job, int piece, std::uint16_t* entries) {
    const std::int64_t first = std::int64_t{piece} * kPieceBytes;
    const auto end = static_cast<int>(lesser<std::int64_t>(job.size - first, kPieceBytes));
    const std::uint8_t* const bytes = job.filtered + first;
    const int pitch = job.row_bytes + 1;
    const auto first_below =
        static_cast<int>(pitch > deflate::kWindowBytes ? end : greater<std::int64_t>(pitch - first, 0));
    int count = 0;
    for (int at = 0; at < end;) {
      // A loop of its own for the bytes lets a warp's threads look for their copies together.
      while (entries[at] == 0) {
        entries[count++] = bytes[at++];
        if (at == end) return count;
      }
      // The first byte of all has nothing before it.
      Copy copy = first + at == 0 ? Copy{}
                                  : best_copy(bytes + at, lesser(end - at, deflate::kLongestCopy),
                                              entries[at], at >= first_below ? pitch : 0);
      if (copy.length < deflate::kShortestCopy) {
        entries[count++] = bytes[at++];
        continue;
      }
      const int next = at + copy.length;
      count = extend_backwards(bytes + at, lesser<std::int64_t>(at, first + at - copy.distance), entries,
                               count, copy);
      const int extra = greater(bit_width(copy.distance - 1) - 2, 0);
      const int symbol = 2 * extra + ((copy.distance - 1) >> extra);
      const int bits = (copy.distance - 1) & ((1 << extra) - 1);
      entries[count++] = static_cast<std::uint16_t>(kLengthEntries + copy.length - deflate::kShortestCopy);
      entries[count++] = static_cast<std::uint16_t>(kDistanceEntries + 32 * symbol + bits % 32);
      entries[count++] = static_cast<std::uint16_t>(kRestEntries + (1 << greater(extra - 5, 0)) + bits / 32);
      at = next;
    }
    return count;
  }

 private:
  struct Copy {
    int length, distance;
  };

  /// The copy takes over the last entries, as far as it covers their tokens whole and `room` bytes allow.
  /// Returns how many entries remain.
  WARPLINE_PORTABLE static int extend_backwards(const std::uint8_t* bytes, std::int64_t room,
                                                const std::uint16_t* entries, int count, Copy& copy) {
    const int most = lesser(static_cast<int>(room), deflate::kLongestCopy - copy.length);
    for (int left = common_length_before(bytes, copy.distance, most); left > 0;) {
      const bool is_byte = entries[count - 1] < kLengthEntries;
      const int length = is_byte ? 1 : entries[count - 3] - kLengthEntries + deflate::kShortestCopy;
      if ((left -= length) < 0) break;
      copy.length += length;
      count -= is_byte ? 1 : 3;
    }
    return count;
  }

  WARPLINE_PORTABLE static int common_length(const std::uint8_t* bytes, int distance, int most) {
    for (int length = 0; length < most; length += 8) {
      const std::uint64_t difference =
          load_unaligned(bytes + length) ^ load_unaligned(bytes + length - distance);
      if (difference != 0) return lesser(length + lowest_bit(difference) / 8, most);
    }
    return most;
  }

  WARPLINE_PORTABLE static int common_length_before(const std::uint8_t* bytes, int distance, int most) {
    for (int length = 0; length < most; length += 8) {
      const std::uint8_t* const word = bytes - length - 8;
      const std::uint64_t difference = load_unaligned(word) ^ load_unaligned(word - distance);
      if (difference != 0) return lesser(length + 7 - highest_bit(difference) / 8, most);
    }
    return most;
  }

  /// `above` is the distance to the row above, or 0. The result has no length if a byte is better.
  WARPLINE_PORTABLE static Copy best_copy(const std::uint8_t* bytes, int most, int candidate, int above) {
    Copy best{common_length(bytes, candidate, most), candidate};
    if (above != 0 && best.length + 2 < most && bytes[best.length + 2] == bytes[best.length + 2 - above]) {
      if (const int length = common_length(bytes, above, most); length > best.length + 2)
        best = {length, above};
    }
    // A run has the cheapest distance, also where it takes one byte to start it.
    if (best.distance == 1 || load_unaligned(bytes) << 16U != load_unaligned(bytes + 1) << 16U) return best;
    const int run = 1 + common_length(bytes + 1, 1, most - 1);
    if (run < best.length) return best;
    return {bytes[0] == bytes[-1] ? run : 0, 1};
  }
};

struct NumberEntries {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const EncodeJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job,
                                    int /*group*/) {
    const std::int64_t all = team.prefix_sums(
        job.pieces(), [&](int piece) { return job.piece_starts[piece]; },
        [&](int piece, std::int64_t before, std::int64_t) { job.piece_starts[piece] = before; });
    if (team.is_leader()) job.piece_starts[job.pieces()] = all;
  }
};

struct JoinEntries {
  static constexpr int kPieces = 4;
  static constexpr int kThreads = 32 * kPieces;
  using Shared = NothingShared;

  static int groups(const EncodeJob& job) { return groups_of(job.pieces(), kPieces); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job, int group) {
    team.for_each_warp(lesser(job.pieces() - group * kPieces, int{kPieces}), [&](const auto& warp, int i) {
      const std::int64_t piece = group * kPieces + i;
      const std::uint16_t* const source = job.candidates + piece * kPieceBytes;
      std::uint16_t* const destination = job.entries + job.piece_starts[piece];
      warp.for_each(static_cast<int>(job.piece_starts[piece + 1] - job.piece_starts[piece]),
                    [=](int k) { destination[k] = source[k]; });
    });
  }
};

}  // namespace warpline::math::png
