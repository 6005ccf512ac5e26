#pragma once

#include "kernels/jpeg/jpeg_unstuff.h"

namespace warpline::math::jpeg {

/// A baseline scan is decoded in subsequences of this length.
inline constexpr int kSubsequenceBits = 1024;

/// A decoder's state between two symbols.
struct alignas(8) Cursor {
  int bit;
  /// These are the block's place in the cycle, and the next coefficient's in the block.
  std::int16_t place, coefficient;

  WARPLINE_PORTABLE bool operator==(Cursor other) const {
    return bit == other.bit && place == other.place && coefficient == other.coefficient;
  }
};

/// A subsequence is the symbols that start within one span of kSubsequenceBits bits.
struct Subsequence {
  Cursor entry, exit;
  /// This counts the blocks that start in the subsequence. After SyncScan it counts those that start before
  /// it.
  int blocks;
};

/// Tables come in pairs, as a job's `codes` do.
WARPLINE_PORTABLE CodeKind kind_of_table(int table) {
  return table % 2 == 0 ? CodeKind::dc : CodeKind::ac;
}

/// Its scan runs to the end of the file.
struct DecodeJob : CodedData {
  Frame frame;
  int mcus_per_interval;
  /// After this many blocks the same codes come again.
  int cycle;
  /// Where the picture is flat, whole cycles of blocks are coded as the top `flat_bits` bits of
  /// `flat_window`, which stand for `flat_blocks` blocks. `flat_bits` is 0 if one cycle is longer than 32
  /// bits.
  std::uint32_t flat_window;
  int flat_bits, flat_blocks;
  /// Each component has its DC code, and then its AC code.
  Code codes[6];
  /// The quantisation steps are in zigzag order.
  std::uint16_t steps[3][64];

  std::uint8_t* pixels;

  // The remaining members point to scratch memory.
  Lookup* lookups;
  Subsequence* subsequences;
  /// The lists of subsequences to decode again take two entries for each subsequence.
  int* stale;
  /// Each slot has the bit where its block starts, and its DC difference, which becomes a running sum.
  int* starts;
  std::uint32_t* dc_sums;
  std::uint8_t* planes;

  WARPLINE_PORTABLE bool is_regular() const { return findings->is_regular(); }
  WARPLINE_PORTABLE int most_subsequences() const { return groups_of(8 * scan_bytes, kSubsequenceBits); }
};

}  // namespace warpline::math::jpeg
