#pragma once

#include "kernels/jpeg/jpeg_frame.h"

namespace warpline::math::jpeg {

/// A Huffman code as a file gives it.
struct Code {
  std::uint8_t counts[16];
  std::uint8_t symbols[256];
};

/// What the symbols of a code stand for (ITU-T T.81, F.1.2 and G.1.2).
enum class CodeKind {
  dc,
  /// The AC coefficients of a sequential scan.
  ac,
  /// The first bits of a band, where a symbol can end several blocks.
  progressive_ac,
  /// The same for one more bit, so that a value is only a sign.
  refining_ac,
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

  WARPLINE_PORTABLE bool ends_block() const { return advance() >= 64; }
  WARPLINE_PORTABLE bool ends_one_block() const { return packed_ >> 5 == 64 << 4; }

  /// `window` is the 32 bits that start with the word.
  WARPLINE_PORTABLE int value(std::uint32_t window) const {
    const int most = (1 << value_bits()) - 1;
    const int coded = bits_of_value(window);
    return 2 * coded > most ? coded : coded - most;
  }
  /// For a symbol that ends a block, this returns how many blocks it ends.
  WARPLINE_PORTABLE int run(std::uint32_t window) const {
    return (1 << value_bits()) + bits_of_value(window);
  }

 private:
  static constexpr int kInvalidAdvance = 127;

  WARPLINE_PORTABLE int bits_of_value(std::uint32_t window) const {
    return static_cast<int>(window >> (32 - bits())) & ((1 << value_bits()) - 1);
  }

  std::uint16_t packed_;
};

/// Returns the symbol of the word that the 16 bits of `start` begin with. It is invalid if that word is
/// longer than `longest`.
WARPLINE_PORTABLE Symbol search_code(const Code& code, CodeKind kind, int start, int longest = 16) {
  int first_word = 0;
  int first_symbol = 0;
  for (int bits = 1; bits <= longest; ++bits) {
    const int rank = (start >> (16 - bits)) - first_word;
    const int count = code.counts[bits - 1];
    if (rank < count) {
      const int zeros = code.symbols[first_symbol + rank] >> 4;
      const int value_bits = code.symbols[first_symbol + rank] & 15;
      if (kind == CodeKind::refining_ac && value_bits > 1) break;
      if (kind == CodeKind::dc || value_bits > 0 || zeros == 15) return {bits, value_bits, zeros + 1};
      return {bits, kind == CodeKind::ac ? 0 : zeros, 64};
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

  WARPLINE_PORTABLE void fill(int index, const Code& code, CodeKind kind) {
    symbols[index] = index < kSize / 2 ? search_code(code, kind, index << 6, 10)
                                       : search_code(code, kind, index - kSize / 2 + kTop);
  }

  WARPLINE_PORTABLE Symbol find(std::uint32_t window, const Code& code, CodeKind kind) const {
    const int start = static_cast<int>(window >> 16U);
    const Symbol symbol = symbols[start < kTop ? start >> 6 : start - kTop + kSize / 2];
    return symbol.is_invalid() && start < kTop ? search_code(code, kind, start) : symbol;
  }
};

/// Returns the 32 bits from `bit` on, of words that are read from their highest bit down.
WARPLINE_PORTABLE std::uint32_t window_at(const std::uint32_t* words, int bit) {
  return funnel_left(words[bit >> 5], words[(bit >> 5) + 1], bit);
}

/// Reads words from their highest bit down. It loads one word beyond the one that it is in.
class BitReader {
 public:
  WARPLINE_PORTABLE BitReader(const std::uint32_t* words, int bit)
      : words_(words), bit_(bit), current_(words[bit >> 5]), next_(words[(bit >> 5) + 1]) {}

  WARPLINE_PORTABLE int bit() const { return bit_; }
  WARPLINE_PORTABLE std::uint32_t window() const { return funnel_left(current_, next_, bit_); }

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
