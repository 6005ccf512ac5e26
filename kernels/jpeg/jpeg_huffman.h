#pragma once

#include "kernels/jpeg/jpeg_frame.h"

namespace warpline::math::jpeg {

/// A Huffman code as a file gives it.
struct Code {
  std::uint8_t counts[16];
  std::uint8_t symbols[256];
};

/// A symbol is what a code word means to a decoder. A word is followed by the bits of a value.
class Symbol {
 public:
  Symbol() = default;
  WARPLINE_PORTABLE Symbol(int word_bits, int value_bits, int advance)
      : packed_(static_cast<std::uint16_t>((word_bits + value_bits) | value_bits << 5 | advance << 9)) {}

  /// Returns the symbol for bits that start no word. It takes 16 of them, and ends the block.
  WARPLINE_PORTABLE static Symbol invalid() { return {16, 0, kInvalidAdvance}; }
  WARPLINE_PORTABLE bool is_invalid() const { return advance() == kInvalidAdvance; }

  /// Returns the length of the word and the value together, which is at most 31 bits.
  WARPLINE_PORTABLE int bits() const { return packed_ & 31; }
  WARPLINE_PORTABLE int value_bits() const { return packed_ >> 5 & 15; }
  /// Returns how many coefficients the symbol stands for. Its value is that of the last one.
  WARPLINE_PORTABLE int advance() const { return packed_ >> 9; }

  /// `window` is the 32 bits that start with the word.
  WARPLINE_PORTABLE int value(std::uint32_t window) const {
    const int most = (1 << value_bits()) - 1;
    const int coded = static_cast<int>(window >> (32 - bits())) & most;
    return 2 * coded > most ? coded : coded - most;
  }

 private:
  static constexpr int kInvalidAdvance = 127;

  std::uint16_t packed_;
};

/// Returns the symbol of the word that the 16 bits of `start` begin with. It is invalid if that word is
/// longer than `longest`.
WARPLINE_PORTABLE Symbol search_code(const Code& code, bool is_ac, int start, int longest = 16) {
  int first_word = 0;
  int first_symbol = 0;
  for (int bits = 1; bits <= longest; ++bits) {
    const int rank = (start >> (16 - bits)) - first_word;
    const int count = code.counts[bits - 1];
    if (rank < count) {
      const int zeros = code.symbols[first_symbol + rank] >> 4;
      const int value_bits = code.symbols[first_symbol + rank] & 15;
      return {bits, value_bits, is_ac && value_bits == 0 && zeros < 15 ? 64 : zeros + 1};
    }
    first_word = 2 * (first_word + count);
    first_symbol += count;
  }
  return Symbol::invalid();
}

/// Finds most symbols with one load. Long words crowd at the top of a code, so the second half is for the
/// 16-bit starts from kTop on, and the first for the 10-bit starts below.
struct Lookup {
  static constexpr int kSize = 2048;
  static constexpr int kTop = 0x10000 - kSize / 2;

  /// An entry is also invalid where a word below kTop is longer than 10 bits, so that the code must be
  /// searched.
  Symbol symbols[kSize];

  WARPLINE_PORTABLE void fill(int index, const Code& code, bool is_ac) {
    symbols[index] = index < kSize / 2 ? search_code(code, is_ac, index << 6, 10)
                                       : search_code(code, is_ac, index - kSize / 2 + kTop);
  }

  WARPLINE_PORTABLE Symbol find(std::uint32_t window, const Code& code, bool is_ac) const {
    const int start = static_cast<int>(window >> 16U);
    const Symbol symbol = symbols[start < kTop ? start >> 6 : start - kTop + kSize / 2];
    return symbol.is_invalid() && start < kTop ? search_code(code, is_ac, start) : symbol;
  }
};

/// Reads words from their highest bit down. It loads one word beyond the one that it is in.
class BitReader {
 public:
  WARPLINE_PORTABLE BitReader(const std::uint32_t* words, int bit)
      : words_(words), bit_(bit), current_(words[bit >> 5]), next_(words[(bit >> 5) + 1]) {}

  WARPLINE_PORTABLE int bit() const { return bit_; }
  WARPLINE_PORTABLE std::uint32_t window() const {
    return static_cast<std::uint32_t>((std::uint64_t{current_} << 32U | next_) << (bit_ & 31) >> 32U);
  }

  /// Moves on by at most 32 bits.
  WARPLINE_PORTABLE void skip(int bits) {
    const int word = bit_ >> 5;
    bit_ += bits;
    if (bit_ >> 5 == word) return;
    current_ = next_;
    next_ = words_[word + 2];
  }

 private:
  const std::uint32_t* words_;
  int bit_;
  std::uint32_t current_, next_;
};

}  // namespace warpline::math::jpeg
