#pragma once

#include <climits>

#include "kernels/png/inflate_codes.h"
#include "kernels/png/inflate_job.h"

// One group takes a stream's blocks in turn, and a block a span at a time. Each thread decodes a subsequence
// of the span from a guess, and again from where the one before it ended, until nothing changes. As in a JPEG
// that takes few rounds, because a decoder that starts in the wrong place soon synchronises by itself.

namespace warpline::math::deflate {

struct DecodeTokens {
  static constexpr int kThreads = 512;
  static constexpr int kGroupsAtOnce = 2;
  /// An odd number keeps the threads' loads in different banks.
  static constexpr int kSubsequenceWords = 15;
  static constexpr int kSubsequenceBits = 32 * kSubsequenceWords;
  /// The last token of a span may end this far beyond it.
  static constexpr int kSpareWords = 3;

  /// The tokens that start within kSubsequenceBits bits. Its bits are counted from its own start.
  struct Subsequence {
    static constexpr int kNoStop = 0;
    static constexpr int kInvalid = 0x7FF;

    std::uint8_t entry;
    /// This is the bit after its first end of a block, or kInvalid if an invalid token comes first.
    std::uint16_t stop : 15, is_stale : 1;
    /// Its tokens up to there give this many bytes. That then becomes the number before it in the span.
    int bytes;
  };

  struct Shared {
    std::uint32_t words[kThreads * kSubsequenceWords + kSpareWords];
    BlockCodes codes;
    Subsequence subsequences[kThreads];
    /// Each subsequence ends at this bit of the next.
    std::uint8_t exits[kThreads];
  };

  static int groups(const InflateJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const InflateJob& job, int /*group*/) {
    const int end = 8 * (job.stream_bytes - kZlibTrailerBytes);
    Progress progress{8 * kZlibHeaderBytes, 0, patience_for(job)};
    for (bool is_last = false; !is_last;) {
      progress.patience -= kRoundsPerHeader;
      if (progress.bit >= end || progress.patience < 0) return;
      const int base = load(team, shared, job, progress.bit, BlockCodes::kMostHeaderWords);
      const std::uint32_t window = window_at(shared.words, progress.bit - base);
      const int type = low_bits(window >> 1U, 2);
      is_last = (window & 1U) != 0;
      progress.bit += 3;
      if (type == kStored) {
        if (!copy_stored(team, shared, job, base, end, progress)) return;
        continue;
      }
      if (type == kFixedCodes) {
        shared.codes.use_fixed(team);
      } else {
        const int after = type == kOwnCodes ? shared.codes.read(team, shared.words, progress.bit - base) : -1;
        if (after < 0) return;
        progress.bit = base + after;
      }
      if (!decode_block(team, shared, job, end, progress)) return;
    }
    if (team.is_leader() && progress.bytes == job.size && 8 * groups_of(progress.bit, 8) == end)
      job.findings->is_decoded = 1;
  }

 private:
  /// Every member of the team has the same copy.
  struct Progress {
    int bit, bytes;
    /// The host inflates a stream of tiny blocks, or one that will not synchronise, sooner. So there is a
    /// limit to the rounds, in which a header counts for several.
    int patience;
  };

  static constexpr int kRoundsPerHeader = 4;

  WARPLINE_PORTABLE static int patience_for(const InflateJob& job) {
    return kThreads + job.stream_bytes / 1024 + job.size / 8192;
  }

  /// Brings `count` words into shared memory, from the one that holds `bit`. Returns the first one's bit.
  template <typename Team>
  WARPLINE_PORTABLE static int load(const Team& team, Shared& shared, const InflateJob& job, int bit,
                                    int count) {
    const std::uint32_t* const words = job.words + bit / 32;
    const int left = job.word_count() - bit / 32;
    team.sync();
    team.for_each(count, [&](int i) { shared.words[i] = i < left ? words[i] : 0; });
    return bit / 32 * 32;
  }

  template <typename Team>
  WARPLINE_PORTABLE static bool copy_stored(const Team& team, Shared& shared, const InflateJob& job, int base,
                                            int end, Progress& progress) {
    const int start = groups_of(progress.bit, 8);
    const std::uint32_t lengths = window_at(shared.words, 8 * start - base);
    const int length = low_bits(lengths, 16);
    progress.bit = 8 * (start + 4 + length);
    if (length != low_bits(~lengths >> 16U, 16) || progress.bit > end || length > job.size - progress.bytes)
      return false;
    const std::uint8_t* const bytes = reinterpret_cast<const std::uint8_t*>(job.words) + start + 4;
    std::uint16_t* const entries = job.entries + progress.bytes;
    team.for_each(length, [&](int i) { entries[i] = bytes[i] + 1; });
    progress.bytes += length;
    return true;
  }

  template <typename Team>
  WARPLINE_PORTABLE static bool decode_block(const Team& team, Shared& shared, const InflateJob& job, int end,
                                             Progress& progress) {
    Subsequence* const subsequences = shared.subsequences;
    while (progress.bit < end) {
      const int room = lesser(groups_of(end - progress.bit / 32 * 32, kSubsequenceBits), int{kThreads});
      const int base = load(team, shared, job, progress.bit, room * kSubsequenceWords + kSpareWords);
      const int count = synchronise(team, shared, room, progress.bit - base, progress.patience);
      if (count == 0) return false;
      const Subsequence last = subsequences[count - 1];
      const int bytes = team.prefix_sums(
          count, [&](int i) { return subsequences[i].bytes; },
          [&](int i, int before, int) { subsequences[i].bytes = before; });
      if (last.stop == Subsequence::kInvalid || bytes > job.size - progress.bytes) return false;
      if (team.any(count, [&](int i) { return !store(shared, i, job.entries, progress.bytes); }))
        return false;
      progress.bytes += bytes;
      progress.bit =
          base + (count - 1) * kSubsequenceBits +
          (last.stop == Subsequence::kNoStop ? kSubsequenceBits + shared.exits[count - 1] : last.stop);
      if (last.stop != Subsequence::kNoStop) return true;
    }
    return false;
  }

  /// Returns how many of the subsequences belong to the block, or 0 once the patience has run out.
  template <typename Team>
  WARPLINE_PORTABLE static int synchronise(const Team& team, Shared& shared, int count, int entry,
                                           int& patience) {
    Subsequence* const subsequences = shared.subsequences;
    team.for_each(count, [&](int i) { measure(shared, i, i == 0 ? entry : 0); });
    while (--patience >= 0) {
      // What lies beyond the first stop that is certain need not follow on.
      const int first_event = team.least(count, [&](int i) {
        Subsequence& own = subsequences[i];
        own.is_stale = i > 0 && own.entry != shared.exits[i - 1];
        if (own.is_stale) own.entry = shared.exits[i - 1];
        return own.is_stale ? 2 * i : own.stop != Subsequence::kNoStop ? 2 * i + 1 : INT_MAX;
      });
      if (first_event % 2 == 1) return lesser(first_event / 2 + 1, count);
      team.for_each(count, [&](int i) {
        if (subsequences[i].is_stale) measure(shared, i, subsequences[i].entry);
      });
    }
    return 0;
  }

  /// Decodes one subsequence, whatever its bits are. It goes on after a stop, which may be a wrong guess's.
  WARPLINE_PORTABLE static void measure(Shared& shared, int index, int entry) {
    const std::uint32_t* const words = &shared.words[index * kSubsequenceWords];
    Subsequence own{static_cast<std::uint8_t>(entry), Subsequence::kNoStop, 0, 0};
    int bytes = 0;
    int bit = entry;
    while (bit < kSubsequenceBits) {
      const std::uint32_t window = window_at(words, bit);
      const FirstToken token = shared.codes.first_token(window);
      bit += token.bits();
      bool goes_on = token.is_byte();
      int length = 1;
      if (token.is_copy()) {
        const int bits = shared.codes.distance_token(window_at(words, bit)).bits();
        bit += bits;
        goes_on = bits != 0;
        length = token.length(window);
      }
      if (!goes_on && own.stop == Subsequence::kNoStop) {
        own.stop = token.ends_block() ? bit : Subsequence::kInvalid;
        own.bytes = bytes;
      }
      bytes += length;
    }
    if (own.stop == Subsequence::kNoStop) own.bytes = bytes;
    shared.exits[index] = static_cast<std::uint8_t>(bit - kSubsequenceBits);
    shared.subsequences[index] = own;
  }

  /// Stores the entries of a subsequence whose tokens are valid, in a span that starts at the byte `first`.
  /// Returns false if one copies from before the stream's start.
  WARPLINE_PORTABLE static bool store(const Shared& shared, int index, std::uint16_t* entries, int first) {
    const std::uint32_t* const words = &shared.words[index * kSubsequenceWords];
    int at = first + shared.subsequences[index].bytes;
    for (int bit = shared.subsequences[index].entry; bit < kSubsequenceBits;) {
      const std::uint32_t window = window_at(words, bit);
      const FirstToken token = shared.codes.first_token(window);
      if (token.ends_block()) break;
      bit += token.bits();
      int entry = token.byte() + 1;
      int end = at + 1;
      if (token.is_copy()) {
        const std::uint32_t next_window = window_at(words, bit);
        const DistanceToken second = shared.codes.distance_token(next_window);
        const int distance = second.distance(next_window);
        if (distance > at) return false;
        bit += second.bits();
        entry = kFirstCopyEntry - 1 + distance;
        end = at + token.length(window);
      }
      for (; at < end; at = (at | (kEntriesAtOnce - 1)) + 1) entries[at] = static_cast<std::uint16_t>(entry);
      at = end;
    }
    return true;
  }
};

}  // namespace warpline::math::deflate
