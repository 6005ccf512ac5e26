#pragma once

#include "kernels/common/bits.h"
#include "kernels/common/stages.h"

// The constants of Deflate (RFC 1951) and of zlib's wrapping (RFC 1950).

namespace warpline::math::deflate {

inline constexpr int kWindowBytes = 32768;
inline constexpr int kShortestCopy = 3;
inline constexpr int kLongestCopy = 258;
inline constexpr int kLongestWord = 15;

/// The first code has the bytes, the end of a block, and the lengths of copies. The second has their
/// distances. A block's header gives the lengths of both codes' words in a third code, the precode.
inline constexpr int kEndOfBlock = 256;
inline constexpr int kFirstSymbols = 286;
inline constexpr int kDistanceSymbols = 30;
inline constexpr int kPrecodeSymbols = 19;
inline constexpr int kLongestPrecodeWord = 7;

enum BlockType { kStored = 0, kFixedCodes = 1, kOwnCodes = 2 };
/// These symbols of the precode repeat the last length 3 to 6 times, and 0 up to 10 or 138 times.
enum Repeat { kRepeatLast = 16, kFewZeros = 17, kManyZeros = 18 };

inline constexpr int kZlibHeaderBytes = 2;
inline constexpr int kZlibTrailerBytes = 4;

/// Returns how many bits follow a symbol of the precode.
WARPLINE_PORTABLE int extra_bits_of(int symbol) {
  return symbol == kRepeatLast ? 2 : symbol == kFewZeros ? 3 : symbol == kManyZeros ? 7 : 0;
}

/// Returns the symbol of the precode whose length a header gives at that place.
WARPLINE_PORTABLE int precode_symbol_at(int place) {
  if (place < 3) return kRepeatLast + place;
  return place == 3 ? 0 : place % 2 == 0 ? 6 + place / 2 : 9 - place / 2;
}

}  // namespace warpline::math::deflate
