#pragma once

#include "kernels/png/huffman_builder.h"

// Cuts the entries into blocks, gives each block codes of its own, and writes their bits.

namespace warpline::math::png {

/// The entries of one block. It has none if the entries end before it.
struct EntryBlock {
  const std::uint16_t* entries;
  int count;
  bool is_last;

  WARPLINE_PORTABLE static EntryBlock of(const EncodeJob& job, int number) {
    const std::int64_t all = job.piece_starts[job.pieces()];
    // A copy belongs to the block in which it starts.
    const auto start_of = [&](std::int64_t block) {
      std::int64_t start = lesser(block * kBlockEntries, all);
      while (start < all && job.entries[start] >= kDistanceEntries) ++start;
      return start;
    };
    const std::int64_t first = start_of(number);
    const std::int64_t end = start_of(number + 1);
    return {job.entries + first, static_cast<int>(end - first), end == all};
  }
};

/// An entry stands for the word of one of a `BlockPlan`'s symbols, or of none, and then for extra bits.
struct EntryMeaning {
  static constexpr int kNoSymbol = BlockPlan::kSymbols;

  int symbol;
  BitString extra;

  WARPLINE_PORTABLE static EntryMeaning of(int entry) {
    if (entry < kLengthEntries) return {entry, {0, 0}};
    if (entry == kDistanceEntries - 1) return {deflate::kFirstSymbols - 1, {0, 0}};
    if (entry < kDistanceEntries) {
      const int length = entry - kLengthEntries;
      const int extra = greater(bit_width(length) - 3, 0);
      return {deflate::kEndOfBlock + 1 + 4 * extra + (length >> extra), lowest(length, extra)};
    }
    if (entry < kRestEntries) {
      const int symbol = (entry - kDistanceEntries) / 32;
      return {lesser(deflate::kFirstSymbols + symbol, int{kNoSymbol}),
              lowest(entry, lesser(greater(symbol / 2 - 1, 0), 5))};
    }
    return {kNoSymbol, lowest(entry, greater(bit_width(entry - kRestEntries) - 1, 0))};
  }

 private:
  WARPLINE_PORTABLE static BitString lowest(int value, int count) {
    return {static_cast<unsigned>(value) & ((1U << count) - 1), count};
  }
};

/// Makes each block's codes and header, and measures it.
struct PlanBlocks {
  static constexpr int kThreads = 128;

  struct Shared {
    int entry_counts[kEntryKinds];
    int counts[BlockPlan::kSymbols + 1];
    BitString words[BlockPlan::kSymbols];
    HuffmanBuilder builder;
    /// The header lists the words' lengths as symbols of the precode, each with extra bits.
    std::uint8_t listed[BlockPlan::kSymbols], listed_extras[BlockPlan::kSymbols];
    int listed_count, firsts, distances;
    int precode_counts[deflate::kPrecodeSymbols];
    BitString precode[deflate::kPrecodeSymbols];
  };

  static int groups(const EncodeJob& job) { return job.most_blocks(); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const EncodeJob& job, int group) {
    using namespace deflate;
    const EntryBlock block = EntryBlock::of(job, group);
    BlockPlan& plan = job.blocks[group];
    if (block.count == 0) {
      if (team.is_leader()) plan.start = 0;
      return;
    }
    const int extra_bits = count_symbols(team, shared, block);
    shared.builder.build(team, shared.counts, kFirstSymbols, kLongestWord, shared.words);
    shared.builder.build(team, shared.counts + kFirstSymbols, kDistanceSymbols, kLongestWord,
                         shared.words + kFirstSymbols);
    team.for_each(1, [&](int) { list_lengths(shared); });
    shared.builder.build(team, shared.precode_counts, kPrecodeSymbols, kLongestPrecodeWord, shared.precode);
    const int word_bits = team.total(BlockPlan::kSymbols, [&](int symbol) {
      plan.words[symbol] = shared.words[symbol];
      return shared.counts[symbol] * shared.words[symbol].count();
    });
    const int strings = kLeadingStrings + shared.listed_count;
    const int header_bits = team.total(strings, [&](int i) {
      const BitString string = header_string(shared, i, block.is_last);
      plan.header[i] = string;
      return string.count();
    });
    if (!team.is_leader()) return;
    plan.header_strings = strings;
    plan.header_bits = header_bits;
    plan.start = header_bits + word_bits + extra_bits;
  }

 private:
  /// The block's type and counts, and the lengths of the precode, come before the list.
  static constexpr int kLeadingStrings = 1 + deflate::kPrecodeSymbols;

  /// Returns the number of extra bits.
  template <typename Team>
  WARPLINE_PORTABLE static int count_symbols(const Team& team, Shared& shared, EntryBlock block) {
    team.for_each(kEntryKinds, [&](int i) { shared.entry_counts[i] = 0; });
    team.for_each(BlockPlan::kSymbols + 1,
                  [&](int i) { shared.counts[i] = i == deflate::kEndOfBlock ? 1 : 0; });
    team.for_each(block.count, [&](int i) { team.increment(&shared.entry_counts[block.entries[i]]); });
    return team.total(kEntryKinds, [&](int entry) {
      const int count = shared.entry_counts[entry];
      if (count == 0) return 0;
      const EntryMeaning meaning = EntryMeaning::of(entry);
      team.add(&shared.counts[meaning.symbol], count);
      return count * meaning.extra.count();
    });
  }

  /// Lists the lengths of both codes up to their last words, with repeats shortened.
  WARPLINE_PORTABLE static void list_lengths(Shared& shared) {
    using namespace deflate;
    int firsts = kFirstSymbols;
    int distances = kDistanceSymbols;
    while (shared.words[firsts - 1].count() == 0) --firsts;
    while (shared.words[kFirstSymbols + distances - 1].count() == 0) --distances;
    const auto length_at = [&](int i) {
      return shared.words[i < firsts ? i : i - firsts + kFirstSymbols].count();
    };
    for (int& count : shared.precode_counts) count = 0;
    int listed = 0;
    for (int at = 0, last = 0; at < firsts + distances; ++listed) {
      const int length = length_at(at);
      const int most = lesser(firsts + distances - at, length == 0 ? 138 : length == last ? 6 : 1);
      int run = 1;
      while (run < most && length_at(at + run) == length) ++run;
      const int symbol = run < 3 ? length : length != 0 ? kRepeatLast : run < 11 ? kFewZeros : kManyZeros;
      shared.listed[listed] = static_cast<std::uint8_t>(symbol);
      shared.listed_extras[listed] = static_cast<std::uint8_t>(run < 3 ? 0 : run < 11 ? run - 3 : run - 11);
      ++shared.precode_counts[symbol];
      at += run < 3 ? 1 : run;
      last = length;
    }
    shared.listed_count = listed;
    shared.firsts = firsts;
    shared.distances = distances;
  }

  WARPLINE_PORTABLE static BitString header_string(const Shared& shared, int index, bool is_last) {
    using namespace deflate;
    if (index == 0) {
      const int counts = (shared.firsts - 257) | (shared.distances - 1) << 5 | (kPrecodeSymbols - 4) << 10;
      return {static_cast<unsigned>((is_last ? 1 : 0) | kOwnCodes << 1 | counts << 3), 17};
    }
    if (index < kLeadingStrings)
      return {static_cast<unsigned>(shared.precode[precode_symbol_at(index - 1)].count()), 3};
    const int symbol = shared.listed[index - kLeadingStrings];
    return shared.precode[symbol].followed_by(
        {shared.listed_extras[index - kLeadingStrings], extra_bits_of(symbol)});
  }
};

struct PlaceBlocks {
  static constexpr int kThreads = 64;
  using Shared = NothingShared;

  static int groups(const EncodeJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job,
                                    int /*group*/) {
    using namespace deflate;
    const std::int64_t bits = team.prefix_sums(
        job.most_blocks(), [&](int i) { return job.blocks[i].start; },
        [&](int i, std::int64_t before, std::int64_t) {
          job.blocks[i].start = 8 * kZlibHeaderBytes + before;
        });
    if (team.is_leader()) job.measures->bytes = kZlibHeaderBytes + groups_of(bits, 8) + kZlibTrailerBytes;
  }
};

/// Writes bits from any place in a stream. A team that keeps order writes the stream from its start to its
/// end, so it may overwrite what follows, and needs no branches. In any other, neighbours share words.
template <typename Team>
class BitWriter {
 public:
  WARPLINE_PORTABLE BitWriter(const Team& team, std::uint32_t* words, std::int64_t bit)
      : team_(team),
        next_(reinterpret_cast<std::uint8_t*>(words) + bit / kUnit * (kUnit / 8)),
        count_(static_cast<unsigned>(bit % kUnit)) {
    if (Team::kKeepsOrder && count_ > 0) pending_ = *next_;
  }

  WARPLINE_PORTABLE void put(BitString string) {
    append(string);
    flush();
  }

  WARPLINE_PORTABLE void put(BitString first, BitString second) {
    append(first);
    if (!Team::kKeepsOrder) flush();
    put(second);
  }

  WARPLINE_PORTABLE void pad_to_byte() { put({0, static_cast<int>((0 - count_) % 8)}); }

  WARPLINE_PORTABLE void finish() {
    if (!Team::kKeepsOrder && count_ > 0) merge();
  }

 private:
  static constexpr int kUnit = Team::kKeepsOrder ? 8 : 32;

  WARPLINE_PORTABLE void append(BitString string) {
    pending_ |= std::uint64_t{string.value()} << count_;
    count_ += string.count();
  }

  WARPLINE_PORTABLE void merge() {
    team_.merge(reinterpret_cast<unsigned*>(next_), static_cast<unsigned>(pending_));
  }

  WARPLINE_PORTABLE void flush() {
    if constexpr (Team::kKeepsOrder) {
      std::memcpy(next_, &pending_, sizeof(pending_));
      next_ += count_ / 8;
      pending_ >>= count_ & ~7U;
      count_ %= 8;
    } else if (count_ >= 32) {
      merge();
      next_ += 4;
      pending_ >>= 32U;
      count_ -= 32;
    }
  }

  const Team& team_;
  std::uint8_t* next_;
  unsigned count_;
  std::uint64_t pending_ = 0;
};

struct EmitBlocks {
  static constexpr int kThreads = 256;

  struct Shared {
    BitString strings[kEntryKinds];
  };

  static int groups(const EncodeJob& job) { return job.most_blocks(); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const EncodeJob& job, int group) {
    const EntryBlock block = EntryBlock::of(job, group);
    if (block.count == 0) return;
    const BlockPlan& plan = job.blocks[group];
    team.for_each(kEntryKinds, [&](int entry) {
      const EntryMeaning meaning = EntryMeaning::of(entry);
      const bool has_word = meaning.symbol != EntryMeaning::kNoSymbol;
      shared.strings[entry] =
          has_word ? plan.words[meaning.symbol].followed_by(meaning.extra) : meaning.extra;
    });
    emit_header(team, job, plan, group == 0);

    // A thread takes a run of entries. The last run's length in bits is not needed.
    const int per_run = Team::kKeepsOrder ? block.count : 16;
    const int runs = groups_of(block.count, per_run);
    const auto bits_of = [&](int run) {
      int bits = 0;
      for (int i = 0; i < per_run && run + 1 < runs; ++i)
        bits += shared.strings[block.entries[run * per_run + i]].count();
      return bits;
    };
    team.prefix_sums(runs, bits_of, [&](int run, int before, int) {
      BitWriter<Team> writer(team, job.words, plan.start + plan.header_bits + before);
      const std::uint16_t* entry = block.entries + run * per_run;
      const std::uint16_t* const end = block.entries + lesser((run + 1) * per_run, block.count);
      for (; entry + 1 < end; entry += 2) writer.put(shared.strings[entry[0]], shared.strings[entry[1]]);
      if (entry < end) writer.put(shared.strings[*entry]);
      if (run + 1 == runs) writer.put(plan.words[deflate::kEndOfBlock]);
      if (run + 1 == runs && block.is_last) {
        writer.pad_to_byte();
        for (int shift = 24; shift >= 0; shift -= 8) writer.put({job.adler >> shift & 255U, 8});
      }
      writer.finish();
    });
  }

 private:
  template <typename Team>
  WARPLINE_PORTABLE static void emit_header(const Team& team, const EncodeJob& job, const BlockPlan& plan,
                                            bool starts_stream) {
    const auto put = [&](std::int64_t bit, BitString string) {
      BitWriter<Team> writer(team, job.words, bit);
      writer.put(string);
      writer.finish();
    };
    // This declares a window of 32 KiB, and quick compression.
    if (starts_stream && team.is_leader()) put(0, {0x5E78, 16});
    team.prefix_sums(
        plan.header_strings, [&](int i) { return plan.header[i].count(); },
        [&](int i, int before, int) { put(plan.start + before, plan.header[i]); });
  }
};

}  // namespace warpline::math::png
