#pragma once

#include "kernels/png/deflate_format.h"

// Encodes pixels as the zlib stream of a PNG. The stream is a function of the pixels alone, however the work
// is shared out. Rows are filtered (png_filter.h), their bytes become tokens (deflate_tokens.h), and blocks
// of those get Huffman codes (deflate_blocks.h).

namespace warpline::math::png {

/// No copy crosses from one piece of the filtered bytes to the next, so a thread can parse each. A run
/// fills a piece with copies of the greatest length.
inline constexpr int kPieceBytes = 8 * deflate::kLongestCopy;
/// The filtered bytes have this many zeros before and after them.
inline constexpr int kMarginBytes = 96;
/// A block has about this many entries.
inline constexpr int kBlockEntries = 1 << 15;

// A byte is one **entry**, and a copy is three. Each entry stands for a short string of bits, which a table
// holds for the block, so that counting and coding them takes no branches.
/// From here on an entry is a copy's length, counted from kShortestCopy.
inline constexpr int kLengthEntries = 256;
/// From here on it is a distance's symbol, times 32, plus the lowest five of its extra bits.
inline constexpr int kDistanceEntries = 512;
/// From here on it is the rest of those bits, below a leading 1.
inline constexpr int kRestEntries = 1536;
inline constexpr int kEntryKinds = 2048;

/// Holds up to 24 bits, of which the lowest comes first.
class BitString {
 public:
  BitString() = default;
  WARPLINE_PORTABLE BitString(unsigned value, int count)
      : packed_(value << 8U | static_cast<unsigned>(count)) {}

  WARPLINE_PORTABLE unsigned value() const { return packed_ >> 8U; }
  WARPLINE_PORTABLE int count() const { return static_cast<int>(packed_ & 255U); }
  WARPLINE_PORTABLE BitString followed_by(BitString next) const {
    return {value() | next.value() << count(), count() + next.count()};
  }

 private:
  std::uint32_t packed_;
};

struct BlockPlan {
  static constexpr int kSymbols = deflate::kFirstSymbols + deflate::kDistanceSymbols;

  /// This is the block's length in bits, which then becomes its start.
  std::int64_t start;
  /// The words of the first code are followed by those of the distances.
  BitString words[kSymbols];
  BitString header[1 + deflate::kPrecodeSymbols + kSymbols];
  int header_strings, header_bits;
};

/// The stages before `Emitting` store these. They must start as zeros.
struct StreamMeasures {
  std::uint64_t adler_sums;
  /// This counts the whole stream, with its header and its checksum.
  std::int64_t bytes;
};

struct EncodeJob {
  const std::uint8_t* pixels;
  int height, row_bytes, pixel_bytes;
  bool has_16_bits, is_indexed;
  /// A thorough choice of a row's filter looks at all its bytes.
  bool is_thorough, tries_average;
  /// This counts the filtered bytes, with the code that starts each row.
  std::int64_t size;

  StreamMeasures* measures;
  /// `Emitting` writes the stream here, and ends it with the checksum `adler`. For a team that keeps order
  /// the memory must hold 8 more bytes, and for any other it must start as zeros.
  std::uint32_t* words;
  std::uint32_t adler;

  // The remaining members point to scratch memory.
  std::uint8_t* filtered;
  /// Each byte has the distance to a likely copy, or 0. Each piece's entries then replace its first ones.
  std::uint16_t* candidates;
  /// This counts each piece's entries, and then those before it. One more number follows, which counts all.
  std::int64_t* piece_starts;
  /// The entries are joined here.
  std::uint16_t* entries;
  BlockPlan* blocks;

  WARPLINE_PORTABLE int pieces() const { return static_cast<int>(groups_of(size, kPieceBytes)); }
  WARPLINE_PORTABLE int most_blocks() const { return static_cast<int>(groups_of(size, kBlockEntries)); }
  WARPLINE_PORTABLE const std::uint8_t* bytes() const { return filtered; }
  WARPLINE_PORTABLE std::uint64_t* adler_sums() const { return &measures->adler_sums; }
};

}  // namespace warpline::math::png
