#pragma once

#include "kernels/png/adler.h"
#include "kernels/png/inflate_copies.h"
#include "kernels/png/inflate_tokens.h"
#include "kernels/png/row_filter.h"

// Decodes a PNG that is not interlaced, to the samples that libpng gives.

namespace warpline::math::png {

/// Rows are unfiltered in cells of this many bytes, which is a whole number of pixels of any size.
inline constexpr int kCellBytes = 24;
/// Unfiltering reads up to this far beyond the inflated bytes.
inline constexpr int kSpareBytes = 160;

struct Cell {
  Packed<8> parts[kCellBytes / 8];
};

struct DecodeJob : deflate::InflateJob {
  int width, height;
  /// A palette's index is one channel. A sample has 1, 2, 4, 8 or 16 bits.
  int channels, bits;
  int row_bytes;
  /// This is the checksum that the stream ends with.
  std::uint32_t adler;
  /// The unfiltered rows are kept as `cell_at` says.
  Cell* cells;
  int* has_bad_filter;

  // Only the last stage needs the rest.
  /// With a palette, an index must be below this. It gives that many bytes of its colour, or with 1 itself.
  int color_count, color_bytes;
  const std::uint8_t (*colors)[4];
  /// It must start as 0. If it is set, the pixels mean nothing, and the host must judge the file.
  int* is_irregular;
  std::uint8_t* pixels;

  WARPLINE_PORTABLE int columns() const { return groups_of(row_bytes, kCellBytes); }
  /// The cells of one diagonal lie side by side, since they are made together.
  WARPLINE_PORTABLE const Cell& cell_at(int column, int y) const {
    return cells[(y + column) % height * columns() + column];
  }
};

/// A cell depends on those above and to its left, so the group takes the diagonals in turn, as a wavefront.
struct Unfilter {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const DecodeJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const DecodeJob& job,
                                    int /*group*/) {
    if (job.findings->is_decoded == 0) return;
    const bool has_bad_filter =
        team.any(job.height, [&](int y) { return job.bytes()[y * (job.row_bytes + 1)] > kPaeth; });
    if (team.is_leader()) *job.has_bad_filter = has_bad_filter ? 1 : 0;
    if (has_bad_filter) return;
    switch (groups_of(job.channels * job.bits, 8)) {
      case 1:
        return sweep<1>(team, job);
      case 2:
        return sweep<2>(team, job);
      case 3:
        return sweep<3>(team, job);
      case 4:
        return sweep<4>(team, job);
      case 6:
        return sweep<6>(team, job);
      default:
        return sweep<8>(team, job);
    }
  }

 private:
  template <int kPixelBytes, typename Team>
  WARPLINE_PORTABLE static void sweep(const Team& team, const DecodeJob& job) {
    const int columns = job.columns();
    const int height = job.height;
    const int pitch = job.row_bytes + 1;
    const std::uint8_t* const bytes = job.bytes();
    Cell* const cells = job.cells;
    const Cell* last = cells;
    const Cell* before_last = cells;
    for (int diagonal = 0, line = 0; diagonal < height + columns - 1; ++diagonal) {
      Cell* const here = cells + line * columns;
      const int first = greater(diagonal - height + 1, 0);
      team.for_each(lesser(diagonal + 1, columns) - first, [&](int i) {
        const int x = first + i;
        const int y = diagonal - x;
        constexpr int kLast = kCellBytes / 8 - 1;
        here[x] =
            unfiltered<kPixelBytes>(bytes[y * pitch], load(bytes, y * pitch + 1 + x * kCellBytes),
                                    y > 0 ? last[x] : Cell{}, x > 0 ? last[x - 1].parts[kLast] : Packed<8>{},
                                    x > 0 && y > 0 ? before_last[x - 1].parts[kLast] : Packed<8>{});
      });
      before_last = last;
      last = here;
      line = line + 1 == height ? 0 : line + 1;
    }
  }

  WARPLINE_PORTABLE static Cell load(const std::uint8_t* bytes, int offset) {
    const std::uint8_t* const aligned = bytes + (offset & ~7);
    prefetch(aligned + 128);
    std::uint32_t words[8];
    WARPLINE_UNROLL
    for (int i = 0; i < 8; i += 2) {
      const auto part = Packed<8>::load(aligned + 4 * i);
      words[i] = part.words[0];
      words[i + 1] = part.words[1];
    }
    WARPLINE_UNROLL
    for (int i = 0; i < 7; ++i) words[i] = (offset & 4) != 0 ? words[i + 1] : words[i];
    Cell cell;
    WARPLINE_UNROLL
    for (int i = 0; i < 6; ++i)
      cell.parts[i / 2].words[i % 2] = funnel_right(words[i + 1], words[i], 8 * offset);
    return cell;
  }

  /// `left` and `corner` are the last bytes of the cells to the left of this one and of the one above. Each
  /// thread has another row, so there are no branches: with zeros for the neighbours that a filter ignores,
  /// Paeth's predictor gives all the others but the average.
  template <int kPixelBytes>
  WARPLINE_PORTABLE static Cell unfiltered(int filter, const Cell& residuals, const Cell& above,
                                           const Packed<8>& left, const Packed<8>& corner) {
    const int left_mask = filter == kSub || filter >= kAverage ? 255 : 0;
    const int up_mask = filter >= kUp ? 255 : 0;
    const int corner_mask = filter == kPaeth ? 255 : 0;
    int here[kPixelBytes + kCellBytes];
    int up[kPixelBytes + kCellBytes];
    WARPLINE_UNROLL
    for (int i = 0; i < kPixelBytes; ++i) {
      here[i] = left[8 - kPixelBytes + i];
      up[i] = corner[8 - kPixelBytes + i];
    }
    Cell cell{};
    WARPLINE_UNROLL
    for (int i = 0; i < kCellBytes; ++i) {
      const int a = here[i] & left_mask;
      const int b = up[kPixelBytes + i] = above.parts[i / 8][i % 8] & up_mask;
      const int predicted = filter == kAverage ? (a + b) >> 1 : paeth(a, b, up[i] & corner_mask);
      here[kPixelBytes + i] = residuals.parts[i / 8][i % 8] + predicted;
      cell.parts[i / 8].set(i % 8, here[kPixelBytes + i] & 255);
    }
    return cell;
  }
};

/// Gives the verdict, and puts the samples in their rows. A thread takes 8 bytes, or one pixel if that needs
/// unpacking or a palette.
struct ExpandRows {
  static constexpr int kThreads = 256;
  static constexpr int kGroupUnits = 4 * kThreads;
  using Shared = NothingShared;

  static int groups(const DecodeJob& job) {
    return static_cast<int>(groups_of(std::int64_t{units_in_row(job)} * job.height, kGroupUnits));
  }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const DecodeJob& job, int group) {
    if (job.findings->is_decoded == 0 || *job.has_bad_filter != 0 ||
        deflate::adler_of(job.findings->adler_sums, job.size) != job.adler) {
      if (team.is_leader()) team.raise(job.is_irregular, 1);
      return;
    }
    const auto units = static_cast<unsigned>(units_in_row(job));
    const unsigned first = static_cast<unsigned>(group) * kGroupUnits;
    team.for_each(static_cast<int>(lesser<unsigned>(units * job.height - first, kGroupUnits)), [&](int i) {
      const auto x = static_cast<int>((first + i) % units);
      const auto y = static_cast<int>((first + i) / units);
      if (has_plain_samples(job)) {
        copy_samples(job, x, y);
      } else if (!expand_pixel(job, x, y)) {
        team.raise(job.is_irregular, 1);
      }
    });
  }

 private:
  WARPLINE_PORTABLE static bool has_plain_samples(const DecodeJob& job) {
    return job.bits >= 8 && job.colors == nullptr;
  }
  WARPLINE_PORTABLE static int units_in_row(const DecodeJob& job) {
    return has_plain_samples(job) ? groups_of(job.row_bytes, 8) : job.width;
  }

  WARPLINE_PORTABLE static void copy_samples(const DecodeJob& job, int unit, int y) {
    constexpr int kParts = kCellBytes / 8;
    Packed<8> part[1] = {job.cell_at(unit / kParts, y).parts[unit % kParts]};
    if (job.bits == 16) {
      for (std::uint32_t& word : part[0].words)
        word = (word & 0x00FF00FFU) << 8U | (word >> 8U & 0x00FF00FFU);
    }
    store_unaligned(part, job.pixels + (y * job.row_bytes + 8 * unit), lesser(job.row_bytes - 8 * unit, 8));
  }

  /// Returns false for an index beyond the palette.
  WARPLINE_PORTABLE static bool expand_pixel(const DecodeJob& job, int x, int y) {
    const int byte = x / (8 / job.bits);
    const int most = (1 << job.bits) - 1;
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&job.cell_at(byte / kCellBytes, y));
    const int sample = bytes[byte % kCellBytes] >> (8 - job.bits * (1 + x % (8 / job.bits))) & most;
    const std::int64_t pixel = std::int64_t{y} * job.width + x;
    if (job.colors == nullptr) {
      job.pixels[pixel] = static_cast<std::uint8_t>(sample * (255 / most));
      return true;
    }
    if (sample >= job.color_count) return false;
    for (int c = 0; c < job.color_bytes; ++c) {
      job.pixels[pixel * job.color_bytes + c] =
          job.color_bytes == 1 ? static_cast<std::uint8_t>(sample) : job.colors[sample][c];
    }
    return true;
  }
};

using Inflating =
    Stages<deflate::JoinStream, deflate::DecodeTokens, deflate::FollowCopies, deflate::SumAdler, Unfilter>;
using Expanding = Stages<ExpandRows>;

}  // namespace warpline::math::png
