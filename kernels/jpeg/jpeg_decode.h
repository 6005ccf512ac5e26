#pragma once

#include "kernels/jpeg/jpeg_dct.h"
#include "kernels/jpeg/jpeg_sync.h"
#include "kernels/jpeg/jpeg_unstuff.h"

// Decodes blocks whose starts are known into pixels, with the arithmetic of libjpeg's defaults.

namespace warpline::math::jpeg {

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
      int values[64];
      WARPLINE_UNROLL
      for (int i = 0; i < 64; ++i) values[unzigzag(i)] = shared.coefficients[i][member];
      if (!inverse_dct(values) || !is_read) team.raise(&job.findings->has_bad_block, 1);
      store(job, block, values);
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
    const Symbol first = lookups[0].find(reader.window(), codes[0], false);
    if (first.is_invalid() || dc != static_cast<std::int16_t>(dc) || !put_scaled(0, dc)) return false;
    reader.skip(first.bits());

    for (int index = 1; index < 64;) {
      const std::uint32_t window = reader.window();
      const Symbol symbol = lookups[1].find(window, codes[1], true);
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

  WARPLINE_PORTABLE static void store(const DecodeJob& job, Block block, const int (&values)[64]) {
    const int pitch = job.frame.pitch(block.component);
    std::uint8_t* row =
        job.planes + job.frame.offset_of(block.component, job.frame.left_of(block), job.frame.top_of(block));
    WARPLINE_UNROLL
    for (int y = 0; y < 8; ++y, row += pitch) {
      Packed<8> samples{};
      WARPLINE_UNROLL
      for (int x = 0; x < 8; ++x) samples.set(x, clamp_sample(values[8 * y + x] + 128));
      samples.store(row);
    }
  }
};

/// Enlarges the chroma and converts the colours, for 8 pixels of a row at a time.
struct MakePixels {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const DecodeJob& job) {
    return groups_of(groups_of(job.frame.width, 8) * job.frame.height, kThreads);
  }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const DecodeJob& job, int group) {
    if (!job.findings->is_regular()) return;
    const Frame frame = job.frame;
    const int runs = groups_of(frame.width, 8);
    for_each_in_group<kThreads>(team, group, runs * frame.height, [&](int index, int) {
      const int x = index % runs * 8;
      const int y = index / runs;
      const Packed<8> luma[1] = {Packed<8>::load(job.planes + frame.offset_of(0, x, y))};
      std::uint8_t* const pixels = job.pixels + (std::int64_t{y} * frame.width + x) * frame.components;
      const int count = lesser(frame.width - x, 8);
      if (frame.components == 1) return store(luma, pixels, count);
      int blue[8];
      int red[8];
      enlarge(frame, job.planes, 1, x, y, blue);
      enlarge(frame, job.planes, 2, x, y, red);
      Packed<8> rgb[3] = {};
      WARPLINE_UNROLL
      for (int i = 0; i < 8; ++i) {
        const int cb = blue[i] - 128;
        const int cr = red[i] - 128;
        const int offsets[3] = {91881 * cr, -22554 * cb - 46802 * cr, 116130 * cb};
        WARPLINE_UNROLL
        for (int c = 0; c < 3; ++c)
          rgb[(3 * i + c) / 8].set((3 * i + c) % 8, clamp_sample(luma[0][i] + ((offsets[c] + 32768) >> 16)));
      }
      store(rgb, pixels, 3 * count);
    });
  }

 private:
  /// This is libjpeg's "fancy" upsampling: 3 parts of the nearest sample to 1 of the next, each way, with
  /// roundings that alternate. It repeats samples instead where a halved row has at most 2.
  WARPLINE_PORTABLE static void enlarge(const Frame& frame, const std::uint8_t* planes, int component, int x,
                                        int y, int (&out)[8]) {
    const bool repeats = frame.halves_width() && frame.chroma_width() <= 2;
    const bool is_tall = frame.halves_height();
    const int near_y = is_tall ? y / 2 : y;
    const int far_y =
        is_tall && !repeats ? lesser(greater(near_y + y % 2 * 2 - 1, 0), frame.chroma_height() - 1) : near_y;
    const std::uint8_t* const near = planes + frame.offset_of(component, 0, near_y);
    const std::uint8_t* const far = planes + frame.offset_of(component, 0, far_y);
    if (!frame.halves_width()) {
      const auto nearer = Packed<8>::load(near + x);
      const auto farther = Packed<8>::load(far + x);
      WARPLINE_UNROLL
      for (int i = 0; i < 8; ++i) out[i] = (3 * nearer[i] + farther[i] + 1 + y % 2) >> 2;
      return;
    }
    const auto nearer = Packed<4>::load(near + x / 2);
    const auto farther = Packed<4>::load(far + x / 2);
    const int last = frame.chroma_width() - 1;
    const auto blended = [&](int column) { return 3 * near[column] + far[column]; };
    int columns[6] = {blended(greater(x / 2 - 1, 0)), 0, 0, 0, 0, blended(lesser(x / 2 + 4, last))};
    WARPLINE_UNROLL
    for (int i = 0; i < 4; ++i) columns[i + 1] = x / 2 + i <= last ? 3 * nearer[i] + farther[i] : columns[5];
    WARPLINE_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int nearest = columns[1 + i / 2];
      const int next = repeats ? nearest : columns[i / 2 + i % 2 * 2];
      out[i] = (3 * nearest + next + (is_tall ? 8 - i % 2 : 4 + 4 * (i % 2))) >> 4;
    }
  }

  template <int N>
  WARPLINE_PORTABLE static void store(const Packed<8> (&parts)[N], std::uint8_t* destination, int bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(destination);
    if (bytes == 8 * N && address % 8 == 0) {
      WARPLINE_UNROLL
      for (int i = 0; i < N; ++i, destination += 8) parts[i].store(destination);
      return;
    }
    if (bytes == 8 * N && address % 4 == 0) {
      WARPLINE_UNROLL
      for (int i = 0; i < 2 * N; ++i, destination += 4)
        Packed<4>{{parts[i / 2].words[i % 2]}}.store(destination);
      return;
    }
    WARPLINE_UNROLL
    for (int i = 0; i < 8 * N; ++i) {
      if (i < bytes) destination[i] = static_cast<std::uint8_t>(parts[i / 8][i % 8]);
    }
  }
};

using Decoding =
    Stages<CountChunks, Unstuff, SyncGroups, SyncScan, IndexBlocks, SumDc, DecodeBlocks, MakePixels>;

}  // namespace warpline::math::jpeg
