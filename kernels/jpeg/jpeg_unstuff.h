#pragma once

#include "kernels/jpeg/jpeg_huffman.h"

// Removes the byte stuffing from a scan. In the file FF 00 stands for FF, FF D0 to FF D7 end an interval, and
// any other marker ends the scan. More FFs may come before a marker.

namespace warpline::math::jpeg {

/// A group takes a chunk of the scan, and each of its threads a piece.
inline constexpr int kChunkBytes = 4096;
inline constexpr int kPieceBytes = 16;
/// A scan may be no longer than this, so that an int counts its bits.
inline constexpr int kMostScanBytes = 128 << 20;
inline constexpr int kEndOfImage = 0xD9;
/// A count holds bytes of data, and restart markers in this unit.
inline constexpr std::uint64_t kOneRestart = std::uint64_t{1} << 32U;

/// Holds what the stages have found in a scan. It must start as zeros.
struct Findings {
  /// This many bytes lie from the first marker that is no restart to the end of the bytes.
  int tail_bytes;
  /// The scan has this many bits without its stuffing and markers. The count is 0 unless the scan ends as it
  /// should.
  int bits;
  int has_bad_restart;
  /// The rest is for a baseline scan. This is set once every subsequence starts where the one before it
  /// ends, and they hold as many blocks as the frame.
  int is_synchronised;
  int has_bad_block;

  /// Unless the scan is regular, the pixels mean nothing, and libjpeg must judge the file.
  WARPLINE_PORTABLE bool is_regular() const { return is_synchronised != 0 && has_bad_block == 0; }
};

/// One scan's data, before and after its stuffing is removed.
struct CodedData {
  /// The bytes start at a multiple of 16, and may be read up to the next after their end. The first `skipped`
  /// of them are no part of the scan, and the last of those is not FF.
  const std::uint8_t* scan;
  int scan_bytes, skipped;
  /// Restart markers part the scan into intervals. Without any there is one.
  int intervals;
  /// This is the marker that must follow the last interval.
  int end_marker;
  Findings* findings;

  std::uint64_t* chunk_counts;
  std::uint32_t* words;
  /// Each interval ends at this bit of `words`.
  int* interval_ends;

  WARPLINE_PORTABLE int chunks() const { return groups_of(scan_bytes, kChunkBytes); }
};

WARPLINE_PORTABLE bool is_restart(int marker) {
  return (marker & 0xF8) == 0xD0;
}

/// Calls `on_data(byte)` and `on_marker(offset, marker)` for the piece at `first`, up to any marker that is
/// no restart, and with it.
template <typename OnData, typename OnMarker>
WARPLINE_PORTABLE void read_piece(const CodedData& job, int first, OnData on_data, OnMarker on_marker) {
  const int left = job.scan_bytes - first;
  if (left <= 0) return;
  const auto piece = Packed<kPieceBytes>::load(job.scan + first);
  const int beyond = left > kPieceBytes ? job.scan[first + kPieceBytes] : 0;
  const int skipped = job.skipped;
  bool follows_ff = first > 0 && job.scan[first - 1] == 0xFF;
  WARPLINE_UNROLL
  for (int i = 0; i < kPieceBytes; ++i) {
    if (i + 1 >= left) return;  // The file's last byte cannot be data, or start a marker.
    if (first + i < skipped) continue;
    const int next = i + 1 < kPieceBytes ? piece[(i + 1) % kPieceBytes] : beyond;
    if (piece[i] != 0xFF || (next == 0 && !follows_ff)) {
      if (!follows_ff) on_data(piece[i]);
    } else if (next != 0xFF) {
      on_marker(first + i, next);
      if (!is_restart(next)) return;
    }
    follows_ff = piece[i] == 0xFF;
  }
}

template <typename OnEnd>
WARPLINE_PORTABLE std::uint64_t count_piece(const CodedData& job, int first, OnEnd on_end) {
  std::uint32_t bytes = 0;
  std::uint32_t restarts = 0;
  read_piece(
      job, first, [&](int) { ++bytes; },
      [&](int offset, int marker) {
        if (is_restart(marker)) {
          ++restarts;
        } else {
          on_end(offset);
        }
      });
  return bytes + restarts * kOneRestart;
}

/// Counts what each chunk holds, and finds the scan's end.
struct CountChunks {
  static constexpr int kThreads = kChunkBytes / kPieceBytes;
  using Shared = NothingShared;

  static int groups(const CodedData& job) { return job.chunks(); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const CodedData& job, int group) {
    const std::uint64_t count = team.total(kThreads, [&](int piece) {
      return count_piece(job, group * kChunkBytes + piece * kPieceBytes,
                         [&](int end) { team.raise(&job.findings->tail_bytes, job.scan_bytes - end); });
    });
    if (team.is_leader()) job.chunk_counts[group] = count;
  }
};

/// Stores the data as words, and where each interval ends.
struct Unstuff {
  static constexpr int kThreads = CountChunks::kThreads;

  struct Shared {
    std::uint64_t counts[kThreads];
  };

  static int groups(const CodedData& job) { return job.chunks(); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const CodedData& job, int group) {
    const int end = job.scan_bytes - job.findings->tail_bytes;
    const int first = group * kChunkBytes;
    if (first > end) return;
    const int pieces = lesser((end - first) / kPieceBytes + 1, int{kThreads});
    const std::uint64_t earlier = team.total(group, [&](int chunk) { return job.chunk_counts[chunk]; });
    team.for_each(pieces,
                  [&](int i) { shared.counts[i] = count_piece(job, first + i * kPieceBytes, [](int) {}); });
    team.prefix_sums(
        pieces, [&](int i) { return shared.counts[i]; },
        [&](int i, std::uint64_t before, std::uint64_t) {
          store_piece(team, job, first + i * kPieceBytes, earlier + before);
        });
  }

 private:
  template <typename Team>
  WARPLINE_PORTABLE static void store_piece(const Team& team, const CodedData& job, int first,
                                            std::uint64_t before) {
    auto* const data = reinterpret_cast<std::uint8_t*>(job.words);
    int bytes = static_cast<int>(before % kOneRestart);
    int interval = static_cast<int>(before / kOneRestart);
    read_piece(
        job, first, [&](int byte) { data[bytes++ ^ 3] = static_cast<std::uint8_t>(byte); },
        [&](int /*offset*/, int marker) {
          const bool is_last = interval == job.intervals - 1;
          if (interval >= job.intervals || marker != (is_last ? job.end_marker : 0xD0 + interval % 8)) {
            team.raise(&job.findings->has_bad_restart, 1);
          } else {
            job.interval_ends[interval] = 8 * bytes;
            if (is_last) job.findings->bits = 8 * bytes;
          }
          ++interval;
        });
  }
};

}  // namespace warpline::math::jpeg
