#pragma once

#include "kernels/jpeg/jpeg_pixels.h"
#include "kernels/jpeg/jpeg_sync.h"

// Decodes the one scan of a baseline file.

namespace warpline::math::jpeg {

struct FillLookups {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const DecodeJob& job) { return 2 * job.frame.components; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const DecodeJob& job, int table) {
    team.for_each(Lookup::kSize,
                  [&](int i) { job.lookups[table].fill(i, job.codes[table], kind_of_table(table)); });
  }
};

struct SumDc {
  static constexpr int kThreads = 1024;
  using Shared = NothingShared;

  static int groups(const DecodeJob& job) { return job.frame.components; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const DecodeJob& job,
                                    int component) {
    if (job.findings->is_synchronised == 0) return;
    std::uint32_t* const sums = job.dc_sums + job.frame.first_slot(component);
    team.prefix_sums(
        job.frame.mcus * job.frame.parts(component), [&](int i) { return sums[i]; },
        [&](int i, std::uint32_t before, std::uint32_t own) { sums[i] = before + own; });
  }
};

/// Decodes and transforms each block, and checks all that the synchronisation passed over.
struct DecodeBlocks {
  static constexpr int kThreads = 128;

  /// Each thread has a column of shared memory, since registers cannot be indexed.
  struct Shared {
    std::int16_t coefficients[64][kThreads];
  };

  static int groups(const DecodeJob& job) { return groups_of(job.frame.blocks(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const DecodeJob& job, int group) {
    if (job.findings->is_synchronised == 0) return;
    for_each_in_group<kThreads>(team, group, job.frame.blocks(), [&](int slot, int member) {
      const Block block = job.frame.block_in_slot(slot);
      WARPLINE_UNROLL
      for (auto& row : shared.coefficients) row[member] = 0;
      const bool is_read = read(job, block, slot, [&](int index, int value) {
        shared.coefficients[index][member] = static_cast<std::int16_t>(value);
      });
      if (!is_read) team.raise(&job.findings->has_bad_block, 1);
      // A block outside a crop is read all the same, so that the verdict on a file does not depend on the
      // crop.
      if (!job.frame.is_wanted(block)) return;
      int values[64];
      WARPLINE_UNROLL
      for (int i = 0; i < 64; ++i) values[unzigzag(i)] = shared.coefficients[i][member];
      if (!inverse_dct(values)) team.raise(&job.findings->has_bad_block, 1);
      const Frame& frame = job.frame;
      store_block(values,
                  job.planes + frame.offset_of(block.component, frame.left_of(block), frame.top_of(block)),
                  frame.pitch(block.component));
    });
  }

 private:
  /// Calls `put(zigzag index, value)` with the coefficients, scaled by their steps. Returns false if the
  /// block is irregular.
  template <typename Put>
  WARPLINE_PORTABLE static bool read(const DecodeJob& job, Block block, int slot, Put put) {
    const Frame& frame = job.frame;
    const int interval = block.mcu / job.mcus_per_interval;
    const int first_mcu = interval * job.mcus_per_interval;
    const int end = job.interval_ends[interval];
    const std::uint16_t* const steps = job.steps[block.component];
    const auto put_scaled = [&](int index, int value) {
      const int scaled = value * steps[index];
      put(index, scaled);
      return scaled > -(1 << kCoefficientBits) && scaled < 1 << kCoefficientBits;
    };

    BitReader reader(job.words, job.starts[slot]);
    if (block.component + block.part == 0 && block.mcu == first_mcu &&
        reader.bit() != (interval == 0 ? 0 : job.interval_ends[interval - 1]))
      return false;
    const std::uint32_t earlier =
        interval == 0 ? 0 : job.dc_sums[frame.slot_of({block.component, first_mcu, 0}) - 1];
    const int dc = static_cast<int>(job.dc_sums[slot] - earlier);
    const int dc_table = 2 * block.component;
    const Lookup* const lookups = &job.lookups[dc_table];
    const Code* const codes = &job.codes[dc_table];
    const Symbol first = lookups[0].find(reader.window(), codes[0], CodeKind::dc);
    if (first.is_invalid() || dc != static_cast<std::int16_t>(dc) || !put_scaled(0, dc)) return false;
    reader.skip(first.bits());

    for (int index = 1; index < 64;) {
      const std::uint32_t window = reader.window();
      const Symbol symbol = lookups[1].find(window, codes[1], CodeKind::ac);
      index += symbol.advance();
      if (symbol.is_invalid() || reader.bit() + symbol.bits() > end) return false;
      if (symbol.value_bits() > 0 && (index > 64 || !put_scaled(index - 1, symbol.value(window))))
        return false;
      reader.skip(symbol.bits());
    }
    const bool ends_interval = block.component == frame.components - 1 &&
                               block.part == frame.parts(block.component) - 1 &&
                               block.mcu + 1 == lesser(first_mcu + job.mcus_per_interval, frame.mcus);
    return !ends_interval || end - reader.bit() < 8;
  }
};

using Decoding = Stages<CountChunks, Unstuff, FillLookups, SyncGroups, SyncScan, IndexBlocks, SumDc,
                        DecodeBlocks, MakePixels>;

}  // namespace warpline::math::jpeg
