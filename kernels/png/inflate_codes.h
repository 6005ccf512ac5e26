#pragma once

#include "kernels/png/deflate_format.h"

// The Huffman codes of one block, as a group reads them from its header.

namespace warpline::math::deflate {

/// Returns the 32 bits from `bit` on, of words that are read from their lowest bit up.
WARPLINE_PORTABLE std::uint32_t window_at(const std::uint32_t* words, int bit) {
  return funnel_right(words[(bit >> 5) + 1], words[bit >> 5], bit);
}

WARPLINE_PORTABLE int low_bits(std::uint32_t window, int count) {
  return static_cast<int>(window & ((1U << count) - 1));
}

/// A code word's symbol and length. The length is 0 if no word was found.
struct FoundWord {
  int symbol, bits;
};

/// A canonical code, in the form that finds a word by its length.
template <int kSymbols>
struct CanonicalCode {
  static constexpr int kWhole = 1 << kLongestWord;

  /// Extended to kLongestWord bits, the words of each length lie below this.
  int limits[kLongestWord + 1];
  /// This counts the words of each length and of the shorter ones.
  std::uint16_t ranks[kLongestWord + 1];
  /// The symbols are in the order of their words.
  std::uint16_t sorted[kSymbols];

  template <typename Team>
  WARPLINE_PORTABLE void build(const Team& team, const std::uint8_t* lengths, int count) {
    constexpr int kFirstSorter = 32;
    team.for_each(kFirstSorter + count, [&](int task) {
      int rank = 0;
      if (task <= kLongestWord) {
        int limit = 0;
        for (int other = 0; other < count; ++other) {
          const bool is_counted = lengths[other] != 0 && lengths[other] <= task;
          rank += is_counted ? 1 : 0;
          limit += is_counted ? kWhole >> lengths[other] : 0;
        }
        limits[task] = limit;
        ranks[task] = static_cast<std::uint16_t>(rank);
      } else if (const int symbol = task - kFirstSorter; symbol >= 0 && lengths[symbol] != 0) {
        const int own = lengths[symbol];
        for (int other = 0; other < count; ++other)
          rank += lengths[other] != 0 && lengths[other] < own + (other < symbol ? 1 : 0) ? 1 : 0;
        sorted[rank] = static_cast<std::uint16_t>(symbol);
      }
    });
  }

  WARPLINE_PORTABLE bool is_complete() const { return limits[kLongestWord] == kWhole; }
  /// The standard lets a code of distances have no word, or one of a single bit.
  WARPLINE_PORTABLE bool is_trivial() const { return ranks[kLongestWord] <= lesser<int>(ranks[1], 1); }

  /// Finds the word that the window starts with, unless it is longer than `longest`. It must be known not to
  /// be shorter than `shortest`.
  WARPLINE_PORTABLE FoundWord find(std::uint32_t window, int shortest, int longest) const {
    const auto start = static_cast<int>(reverse_bits(window, kLongestWord));
    for (int bits = shortest; bits <= longest; ++bits) {
      if (start < limits[bits])
        return {sorted[ranks[bits - 1] + ((start - limits[bits - 1]) >> (kLongestWord - bits))], bits};
    }
    return {0, 0};
  }
};

/// What a word of the first code stands for, with the extra bits after it.
class FirstToken {
 public:
  FirstToken() = default;
  WARPLINE_PORTABLE explicit FirstToken(FoundWord word) {
    const int grade = word.symbol - (kEndOfBlock + 1);
    int kind = kByte;
    int value = word.symbol;
    if (word.bits == 0 || word.symbol == kEndOfBlock || word.symbol >= kFirstSymbols) {
      kind = kOther;
      value = word.symbol == kEndOfBlock ? 1 : 0;
    } else if (word.symbol == kFirstSymbols - 1) {
      kind = 0;
      value = kLongestCopy - kShortestCopy;
    } else if (grade >= 0) {
      kind = greater(grade / 4 - 1, 0);
      value = (grade - 4 * kind) << kind;
    }
    packed_ = static_cast<std::uint16_t>((word.bits + (kind < kByte ? kind : 0)) | kind << 5 | value << 8);
  }

  /// It is 0 if no word was found.
  WARPLINE_PORTABLE int bits() const { return packed_ & 31; }
  WARPLINE_PORTABLE bool is_byte() const { return kind() == kByte; }
  WARPLINE_PORTABLE bool is_copy() const { return kind() < kByte; }
  /// A token that is none of these three is invalid.
  WARPLINE_PORTABLE bool ends_block() const { return kind() == kOther && byte() == 1; }

  WARPLINE_PORTABLE int byte() const { return packed_ >> 8; }
  /// `window` starts with the word.
  WARPLINE_PORTABLE int length(std::uint32_t window) const {
    return kShortestCopy + byte() + (low_bits(window, bits()) >> (bits() - kind()));
  }

 private:
  /// The kind of a copy is the number of its extra bits.
  static constexpr int kByte = 6;
  static constexpr int kOther = 7;

  WARPLINE_PORTABLE int kind() const { return packed_ >> 5 & 7; }

  std::uint16_t packed_;
};

/// What a word of the second code stands for, with the extra bits after it.
class DistanceToken {
 public:
  DistanceToken() = default;
  WARPLINE_PORTABLE explicit DistanceToken(FoundWord word) {
    const int extra = greater(word.symbol / 2 - 1, 0);
    const int packed = (word.bits + extra) | extra << 5 | (word.symbol - 2 * extra) << 9;
    packed_ = static_cast<std::uint16_t>(word.symbol < kDistanceSymbols ? packed : 0);
  }

  /// It is 0 if no word was found, or an invalid one.
  WARPLINE_PORTABLE int bits() const { return packed_ & 31; }
  WARPLINE_PORTABLE int distance(std::uint32_t window) const {
    const int extra = packed_ >> 5 & 15;
    return 1 + (packed_ >> 9 << extra) + (low_bits(window, bits()) >> (bits() - extra));
  }

 private:
  std::uint16_t packed_;
};

/// This lies in shared memory. All members of the team call its functions together.
class BlockCodes {
 public:
  /// A header with its own codes is at most this long, with a word to spare.
  static constexpr int kMostHeaderWords = 80;

  template <typename Team>
  WARPLINE_PORTABLE void use_fixed(const Team& team) {
    team.for_each(kAllFirst + kAllDistances, [&](int symbol) {
      const bool has_nine = symbol >= 144 && symbol < 256;
      lengths_[symbol] = symbol >= kAllFirst ? 5 : has_nine ? 9 : symbol >= 256 && symbol < 280 ? 7 : 8;
    });
    build(team, kAllFirst, kAllDistances);
  }

  /// Reads a header from just after the block's type. Returns the bit after it, or -1 if it is irregular.
  template <typename Team>
  WARPLINE_PORTABLE int read(const Team& team, const std::uint32_t* words, int bit) {
    const std::uint32_t counts = window_at(words, bit);
    const int firsts = 257 + low_bits(counts, 5);
    const int distances = 1 + low_bits(counts >> 5U, 5);
    const int listed = 4 + low_bits(counts >> 10U, 4);
    if (firsts > kFirstSymbols || distances > kDistanceSymbols) return -1;
    team.for_each(kPrecodeSymbols, [&](int place) {
      const int length = place < listed ? low_bits(window_at(words, bit + 14 + 3 * place), 3) : 0;
      lengths_[precode_symbol_at(place)] = static_cast<std::uint8_t>(length);
    });
    precode_.build(team, lengths_, kPrecodeSymbols);
    if (!precode_.is_complete()) return -1;
    team.for_each(1 << kLongestPrecodeWord, [&](int start) {
      const FoundWord word = precode_.find(start, 1, kLongestPrecodeWord);
      precode_lookup_[start] = static_cast<std::uint8_t>(word.symbol << 3 | word.bits);
    });
    team.for_each(1,
                  [&](int) { header_end_ = read_lengths(words, bit + 14 + 3 * listed, firsts + distances); });
    return header_end_ >= 0 && build(team, firsts, distances) ? header_end_ : -1;
  }

  WARPLINE_PORTABLE FirstToken first_token(std::uint32_t window) const {
    const FirstToken token = first_lookup_[low_bits(window, kFirstBits)];
    return token.bits() != 0 ? token : FirstToken(first_.find(window, kFirstBits + 1, kLongestWord));
  }

  WARPLINE_PORTABLE DistanceToken distance_token(std::uint32_t window) const {
    const DistanceToken token = distance_lookup_[low_bits(window, kDistanceBits)];
    return token.bits() != 0 ? token : DistanceToken(distance_.find(window, 1, kLongestWord));
  }

 private:
  /// The fixed codes have words for two more symbols each, which no stream may use.
  static constexpr int kAllFirst = kFirstSymbols + 2;
  static constexpr int kAllDistances = kDistanceSymbols + 2;
  /// Words up to these lengths are found with one load. A longer one holds up its whole warp.
  static constexpr int kFirstBits = 12;
  static constexpr int kDistanceBits = 10;

  WARPLINE_PORTABLE int read_lengths(const std::uint32_t* words, int bit, int count) {
    std::uint8_t length = 0;
    for (int at = 0; at < count;) {
      const std::uint32_t window = window_at(words, bit);
      const int found = precode_lookup_[low_bits(window, kLongestPrecodeWord)];
      const int symbol = found >> 3;
      bit += found & 7;
      if (symbol < kRepeatLast) {
        lengths_[at++] = length = static_cast<std::uint8_t>(symbol);
        continue;
      }
      const int extra = extra_bits_of(symbol);
      const int end = at + (symbol == kManyZeros ? 11 : 3) + low_bits(window >> (found & 7), extra);
      if (end > count || (symbol == kRepeatLast && at == 0)) return -1;
      if (symbol != kRepeatLast) length = 0;
      while (at < end) lengths_[at++] = length;
      bit += extra;
    }
    return bit;
  }

  template <typename Team>
  WARPLINE_PORTABLE bool build(const Team& team, int firsts, int distances) {
    first_.build(team, lengths_, firsts);
    distance_.build(team, lengths_ + firsts, distances);
    if (!first_.is_complete() || !(distance_.is_complete() || distance_.is_trivial())) return false;
    team.for_each(1 << kFirstBits, [&](int start) {
      first_lookup_[start] = FirstToken(first_.find(start, 1, kFirstBits));
      if (start < 1 << kDistanceBits)
        distance_lookup_[start] = DistanceToken(distance_.find(start, 1, kDistanceBits));
    });
    return true;
  }

  FirstToken first_lookup_[1 << kFirstBits];
  DistanceToken distance_lookup_[1 << kDistanceBits];
  CanonicalCode<kAllFirst> first_;
  CanonicalCode<kAllDistances> distance_;
  CanonicalCode<kPrecodeSymbols> precode_;
  std::uint8_t precode_lookup_[1 << kLongestPrecodeWord];
  std::uint8_t lengths_[kAllFirst + kAllDistances];
  int header_end_;
};

}  // namespace warpline::math::deflate
