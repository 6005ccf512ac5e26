#pragma once

#include "kernels/jpeg/jpeg_huffman.h"

namespace warpline::math::jpeg {

/// Stuffing is removed in chunks, and the rest is decoded in stretches.
inline constexpr int kChunkBytes = 4096;
inline constexpr int kStretchBits = 1024;
/// So that an int counts the bits.
inline constexpr int kMostScanBytes = 128 << 20;

/// What the stages have found. It starts as zeros.
struct Findings {
  /// From the first marker that is no restart to the end of the file.
  int tail_bytes;
  /// Of the scan without its stuffing and markers; 0 unless it ends as it should.
  int bits;
  int has_bad_restart;
  /// Every stretch starts where the one before it ends, and they hold as many blocks as the frame.
  int is_settled;
  int has_bad_block;

  /// If not, the pixels mean nothing, and libjpeg must judge the file.
  WARPLINE_PORTABLE bool is_regular() const { return is_settled != 0 && has_bad_block == 0; }
};

/// A decoder's state between two symbols.
struct alignas(8) Cursor {
  int bit;
  /// The block's place in the cycle, and the next coefficient's in the block.
  std::int16_t place, coefficient;

  WARPLINE_PORTABLE bool operator==(Cursor other) const {
    return bit == other.bit && place == other.place && coefficient == other.coefficient;
  }
};

/// The symbols that start within kStretchBits bits.
struct Stretch {
  Cursor entry, exit;
  /// That start in it; in the end, those that start before it.
  int blocks;
};

struct DecodeJob {
  Frame frame;
  /// Restart markers part the scan into intervals. Without any there is one.
  int mcus_per_interval, intervals;
  /// After this many blocks the same codes come again.
  int cycle;
  /// What whole cycles of blocks are coded as where the picture is flat, at the top of 32 bits; and their
  /// bits and blocks. No bits if one cycle is longer.
  std::uint32_t flat_window;
  int flat_bits, flat_blocks;
  /// DC and then AC, for each component.
  Code codes[6];
  /// In zigzag order.
  std::uint16_t steps[3][64];

  /// To the end of the file. It starts at a multiple of 16 bytes, and may be read up to the next.
  const std::uint8_t* scan;
  int scan_bytes;
  Findings* findings;
  std::uint8_t* pixels;

  // Scratch.
  Lookup* lookups;
  std::uint64_t* chunk_counts;
  std::uint32_t* words;
  /// In bits.
  int* interval_ends;
  Stretch* stretches;
  /// Two for each stretch.
  int* stale;
  /// By slot: the bit where a block starts, and its DC difference, which becomes a running sum.
  int* starts;
  std::uint32_t* dc_sums;
  std::uint8_t* planes;

  WARPLINE_PORTABLE int chunks() const { return groups_of(scan_bytes, kChunkBytes); }
  WARPLINE_PORTABLE int most_stretches() const { return groups_of(8 * scan_bytes, kStretchBits); }
};

}  // namespace warpline::math::jpeg
