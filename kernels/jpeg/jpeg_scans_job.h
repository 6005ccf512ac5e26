#pragma once

#include "kernels/jpeg/jpeg_unstuff.h"

// A progressive file, or a sequential one of several scans, is decoded in two parts. A walk along each scan
// stores only where each block's bits start (jpeg_walk.h). A thread for each block then replays all the scans
// from there (jpeg_replay.h).

namespace warpline::math::jpeg {

/// A Huffman code in a form that no longer needs the file.
struct alignas(16) Table {
  Lookup lookup;
  Code code;

  WARPLINE_PORTABLE Symbol find(std::uint32_t window, CodeKind kind) const {
    return lookup.find(window, code, kind);
  }
};

struct Scan : CodedData {
  /// What a scan holds for one component. The members that it does not need are null.
  struct Part {
    /// These two lie in the file, and so may end with their last symbol.
    const Code* dc_code;
    const Code* ac_code;
    Table* dc;
    Table* ac;
    /// Each block, row by row, has the bit where its AC coefficients start. That is complemented if the
    /// block lies in a run of blocks that an earlier symbol has ended.
    int* starts;
  };

  /// The scan has a bit for each of its components here, and a part under that component's number.
  int components;
  Part parts[3];
  /// The band is the coefficients from `first` to `last`, in zigzag order. The scan gives their bits down to
  /// `shift`, and if it refines them, that bit alone.
  int first, last, shift;
  bool refines;
  /// An MCU is a single block in a scan of one component.
  int mcus_across, mcus, mcus_per_interval;

  WARPLINE_PORTABLE bool has(int component) const { return (components >> component & 1) != 0; }
  WARPLINE_PORTABLE bool is_interleaved() const { return (components & (components - 1)) != 0; }
  WARPLINE_PORTABLE int length() const { return last - first + 1; }
  WARPLINE_PORTABLE CodeKind ac_kind() const {
    return first == 0 ? CodeKind::ac : refines ? CodeKind::refining_ac : CodeKind::progressive_ac;
  }
};

/// A walk looks up the symbols at this many bits at once, and loads up to kSpareWords beyond a scan's data.
inline constexpr int kWindowBits = 1024;
inline constexpr int kSpareWords = kWindowBits / 32 + 2;

struct ScansJob {
  Frame frame;
  /// The quantisation steps are in zigzag order.
  std::uint16_t steps[3][64];
  /// The scans come in the order of the file, and together give every bit of every coefficient once.
  const Scan* scans;
  int scan_count;

  /// The walk stores whether it found the scans regular: those with DC, and then each component's others.
  int* is_walked;
  /// The DC coefficients lie row by row, for a component after another, padded to whole MCUs.
  std::int16_t* dc;
  /// Only the walk needs these: for each block, a bit for each coefficient that is known not to be 0.
  std::uint64_t* masks;

  // Only the replay needs the rest.
  /// It must start as 0. If it is set, the pixels mean nothing, and libjpeg must judge the file.
  int* is_irregular;
  std::uint8_t* planes;
  std::uint8_t* pixels;

  WARPLINE_PORTABLE bool is_regular() const { return *is_irregular == 0; }
  WARPLINE_PORTABLE std::int16_t& dc_at(int component, int x, int y) const {
    return dc[frame.first_slot(component) + y * (frame.pitch(component) / 8) + x];
  }
};

/// Copies a scan's codes out of the file, and fills their lookups.
struct FillTables {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const Scan& /*scan*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const Scan& scan, int /*group*/) {
    for (const Scan::Part& part : scan.parts) {
      if (part.dc != nullptr) fill(team, *part.dc_code, CodeKind::dc, *part.dc);
      if (part.ac != nullptr) fill(team, *part.ac_code, scan.ac_kind(), *part.ac);
    }
  }

 private:
  template <typename Team>
  WARPLINE_PORTABLE static void fill(const Team& team, const Code& code, CodeKind kind, Table& table) {
    int symbols = 0;
    for (const int count : code.counts) symbols += count;
    team.for_each(greater(symbols, 16), [&](int i) {
      if (i < 16) table.code.counts[i] = code.counts[i];
      if (i < symbols) table.code.symbols[i] = code.symbols[i];
    });
    team.for_each(Lookup::kSize, [&](int i) { table.lookup.fill(i, code, kind); });
  }
};

using PreparingScans = Stages<CountChunks, Unstuff, FillTables>;

}  // namespace warpline::math::jpeg
