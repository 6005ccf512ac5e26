#pragma once

#include "kernels/png/inflate_job.h"

namespace warpline::math::deflate {

/// Turns the entries into bytes, a tile at a time. A copy from before the tile is one load from the window.
/// Copies within the tile form chains, which each round of pointer jumping shortens to a quarter.
struct FollowCopies {
  static constexpr int kThreads = 512;
  static constexpr int kGroupsAtOnce = 2;
  static constexpr int kTile = kThreads * kEntriesAtOnce;
  /// A cell is the place in the tile that it is a copy of, or a byte with this bit.
  static constexpr int kKnown = 0x8000;

  struct Shared {
    alignas(16) std::uint8_t window[kWindowBytes];
    /// Rounds read one of these, and write the other.
    alignas(16) std::uint16_t cells[2][kTile];
  };

  static int groups(const InflateJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const InflateJob& job, int /*group*/) {
    if (job.findings->is_decoded == 0) return;
    const int size = job.size;
    const std::uint16_t* const entries = job.entries;
    std::uint8_t* const bytes = job.bytes();
    for (int first = 0; first < size; first += kTile) {
      const int count = groups_of(lesser(size - first, int{kTile}), kEntriesAtOnce);
      bool has_chains = team.any(count, [&](int i) {
        const int place = i * kEntriesAtOnce;
        if (first + place + kTile < size) prefetch(entries + (first + place + kTile));
        return put(first_cells(shared, Packed<16>::load(entries + (first + place)), first, place),
                   &shared.cells[0][place]);
      });
      int side = 0;
      for (; has_chains; side ^= 1) {
        has_chains = team.any(count, [&](int i) {
          const int place = i * kEntriesAtOnce;
          return put(jump(shared.cells[side], place), &shared.cells[side ^ 1][place]);
        });
      }
      team.for_each(count, [&](int i) {
        const int place = i * kEntriesAtOnce;
        const auto cells = Packed<16>::load(&shared.cells[side][place]);
        Packed<8> known{};
        WARPLINE_UNROLL
        for (int k = 0; k < kEntriesAtOnce; ++k) known.set(k, cells[2 * k]);
        known.store(&shared.window[(first + place) % kWindowBytes]);
        known.store(bytes + (first + place));
      });
    }
  }

 private:
  /// Returns true if any of the cells is not known yet.
  WARPLINE_PORTABLE static bool put(const Packed<16>& cells, std::uint16_t* destination) {
    constexpr std::uint32_t kBothKnown = kKnown * 0x10001U;
    cells.store(destination);
    return (cells.words[0] & cells.words[1] & cells.words[2] & cells.words[3] & kBothKnown) != kBothKnown;
  }

  WARPLINE_PORTABLE static Packed<16> first_cells(const Shared& shared, const Packed<16>& entries, int first,
                                                  int place) {
    Packed<16> cells{};
    int entry = 0;
    WARPLINE_UNROLL
    for (int k = 0; k < kEntriesAtOnce; ++k) {
      if (entries.half(k) != 0) entry = entries.half(k);
      const int source = place + k - (entry - kFirstCopyEntry + 1);
      int cell = source;
      if (entry < kFirstCopyEntry) {
        cell = kKnown | (entry - 1);
      } else if (source < 0) {
        cell = kKnown | shared.window[(first + source) & (kWindowBytes - 1)];
      }
      cells.set_half(k, cell);
    }
    return cells;
  }

  WARPLINE_PORTABLE static Packed<16> jump(const std::uint16_t* tile, int place) {
    const auto before = Packed<16>::load(tile + place);
    Packed<16> after{};
    WARPLINE_UNROLL
    for (int k = 0; k < kEntriesAtOnce; ++k) {
      int cell = before.half(k);
      WARPLINE_UNROLL
      for (int hop = 0; hop < 3; ++hop) cell = cell < kKnown ? tile[cell] : cell;
      after.set_half(k, cell);
    }
    return after;
  }
};

}  // namespace warpline::math::deflate
