#pragma once

#include "kernels/jpeg/jpeg_huffman.h"

namespace warpline::math::jpeg {

/// Stuffing is removed in chunks, and the remaining bits are decoded in subsequences.
inline constexpr int kChunkBytes = 4096;
inline constexpr int kSubsequenceBits = 1024;
/// A scan may be no longer than this, so that an int counts its bits.
inline constexpr int kMostScanBytes = 128 << 20;

/// Holds what the stages have found. It must start as zeros.
struct Findings {
  /// This many bytes lie from the first marker that is no restart to the end of the file.
  int tail_bytes;
  /// The scan has this many bits without its stuffing and markers. The count is 0 unless the scan ends as it
  /// should.
  int bits;
  int has_bad_restart;
  /// This is set once every subsequence starts where the one before it ends, and they hold as many blocks as
  /// the frame.
  int is_synchronised;
  int has_bad_block;

  /// Unless the scan is regular, the pixels mean nothing, and libjpeg must judge the file.
  WARPLINE_PORTABLE bool is_regular() const { return is_synchronised != 0 && has_bad_block == 0; }
};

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

struct DecodeJob {
  Frame frame;
  /// Restart markers part the scan into intervals. Without any there is one.
  int mcus_per_interval, intervals;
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

  /// The scan runs to the end of the file. It starts at a multiple of 16 bytes, and may be read up to the
  /// next.
  const std::uint8_t* scan;
  int scan_bytes;
  Findings* findings;
  std::uint8_t* pixels;

  // The remaining members point to scratch memory.
  Lookup* lookups;
  std::uint64_t* chunk_counts;
  std::uint32_t* words;
  /// Each interval ends at this bit of the unstuffed scan.
  int* interval_ends;
  Subsequence* subsequences;
  /// The lists of subsequences to decode again take two entries for each subsequence.
  int* stale;
  /// Each slot has the bit where its block starts, and its DC difference, which becomes a running sum.
  int* starts;
  std::uint32_t* dc_sums;
  std::uint8_t* planes;

  WARPLINE_PORTABLE int chunks() const { return groups_of(scan_bytes, kChunkBytes); }
  WARPLINE_PORTABLE int most_subsequences() const { return groups_of(8 * scan_bytes, kSubsequenceBits); }
};

}  // namespace warpline::math::jpeg
