#pragma once

#include "kernels/jpeg/jpeg_scans_job.h"

// Walks the scans that have DC coefficients, and stores those. In a sequential scan it also finds where each
// block's AC coefficients start.

namespace warpline::math::jpeg {

/// Tells whether the bits up to `bit` fill an interval that ends at `end`, but for its padding.
WARPLINE_PORTABLE bool fills_interval(int bit, int end) {
  return bit <= end && end - bit < 8;
}

/// Calls `visit(x, y)` for the blocks of one component in an MCU, until that returns false.
template <typename Visit>
WARPLINE_PORTABLE bool visit_blocks(int across, int down, int mcu_x, int mcu_y, Visit visit) {
  for (int y = mcu_y * down; y < (mcu_y + 1) * down; ++y) {
    for (int x = mcu_x * across; x < (mcu_x + 1) * across; ++x) {
      if (!visit(x, y)) return false;
    }
  }
  return true;
}

/// Passes over the AC coefficients of a sequential scan's block. Returns false if they are irregular.
WARPLINE_PORTABLE bool skip_ac(const Table& table, BitReader& reader, int end) {
  for (int index = 1; index < 64;) {
    const Symbol symbol = table.find(reader.window(), CodeKind::ac);
    if (symbol.is_invalid() || reader.bit() + symbol.bits() > end) return false;
    reader.skip(symbol.bits());
    if (symbol.ends_block()) break;
    index += symbol.advance();
    if (index > 64) return false;
  }
  return true;
}

/// Walks a scan that gives the first bits of DC, on one thread. Returns false if it is irregular.
WARPLINE_PORTABLE bool walk_first_dc(const ScansJob& job, const Scan& shared_scan) {
  // The stores below could alias the originals, which would then be loaded again for each block.
  const Frame frame = job.frame;
  const Scan scan = shared_scan;
  std::int16_t* const dc = job.dc;
  int x = 0;
  int y = 0;
  for (int interval = 0, mcu = 0; interval < scan.intervals; ++interval) {
    BitReader reader(scan.words, interval == 0 ? 0 : scan.interval_ends[interval - 1]);
    const int end = scan.interval_ends[interval];
    int sums[3] = {};
    for (const int stop = lesser(mcu + scan.mcus_per_interval, scan.mcus); mcu < stop; ++mcu) {
      WARPLINE_UNROLL
      for (int c = 0; c < 3; ++c) {
        if (!scan.has(c)) continue;
        const Scan::Part& part = scan.parts[c];
        const auto walk_block = [&](int column, int row) {
          const std::uint32_t window = reader.window();
          const Symbol symbol = part.dc->find(window, CodeKind::dc);
          sums[c] += symbol.value(window);
          const int value = sums[c] * (1 << scan.shift);
          if (symbol.is_invalid() || reader.bit() + symbol.bits() > end ||
              value != static_cast<std::int16_t>(value))
            return false;
          reader.skip(symbol.bits());
          dc[frame.first_slot(c) + row * (frame.pitch(c) / 8) + column] = static_cast<std::int16_t>(value);
          if (part.ac == nullptr) return true;
          if (column < frame.blocks_across(c) && row < frame.blocks_down(c))
            part.starts[row * frame.blocks_across(c) + column] = reader.bit();
          return skip_ac(*part.ac, reader, end);
        };
        const bool is_whole_mcu = scan.is_interleaved();
        if (!visit_blocks(is_whole_mcu ? frame.across(c) : 1, is_whole_mcu ? frame.down(c) : 1, x, y,
                          walk_block))
          return false;
      }
      if (++x < scan.mcus_across) continue;
      x = 0;
      ++y;
    }
    if (!fills_interval(reader.bit(), end)) return false;
  }
  return true;
}

/// Applies a scan that has one more bit of DC for each block. Returns false if it is irregular.
template <typename Team>
WARPLINE_PORTABLE bool refine_dc(const Team& team, const ScansJob& job, const Scan& scan) {
  const Frame frame = job.frame;
  const bool is_whole_mcu = scan.is_interleaved();
  int bits_per_mcu = 0;
  for (int c = 0; c < 3; ++c) bits_per_mcu += !scan.has(c) ? 0 : is_whole_mcu ? frame.parts(c) : 1;
  const auto start_of = [&](int interval) { return interval == 0 ? 0 : scan.interval_ends[interval - 1]; };
  if (team.any(scan.intervals, [&](int interval) {
        const int mcus = lesser(scan.mcus - interval * scan.mcus_per_interval, scan.mcus_per_interval);
        return !fills_interval(start_of(interval) + mcus * bits_per_mcu, scan.interval_ends[interval]);
      }))
    return false;
  team.for_each(scan.mcus, [&](int mcu) {
    int bit = start_of(mcu / scan.mcus_per_interval) + mcu % scan.mcus_per_interval * bits_per_mcu;
    for (int c = 0; c < 3; ++c) {
      if (!scan.has(c)) continue;
      visit_blocks(is_whole_mcu ? frame.across(c) : 1, is_whole_mcu ? frame.down(c) : 1,
                   mcu % scan.mcus_across, mcu / scan.mcus_across, [&](int x, int y) {
                     const auto one = static_cast<int>(window_at(scan.words, bit++) >> 31U);
                     job.dc_at(c, x, y) = static_cast<std::int16_t>(job.dc_at(c, x, y) | one << scan.shift);
                     return true;
                   });
    }
  });
  return true;
}

/// Returns false if any of the scans with DC is irregular.
template <typename Team>
WARPLINE_PORTABLE bool walk_dc_scans(const Team& team, const ScansJob& job) {
  for (int i = 0; i < job.scan_count; ++i) {
    const Scan& scan = job.scans[i];
    if (scan.first > 0) continue;
    if (scan.refines ? !refine_dc(team, job, scan)
                     : team.any(1, [&](int) { return !walk_first_dc(job, scan); }))
      return false;
  }
  return true;
}

}  // namespace warpline::math::jpeg
