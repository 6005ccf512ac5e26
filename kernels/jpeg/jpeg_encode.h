#pragma once

#include "kernels/jpeg/jpeg_dct.h"

// Encodes pixels as the bits of a scan, with the arithmetic of libjpeg's defaults. Chroma has one block in an
// MCU.

namespace warpline::math::jpeg {

/// A Huffman code's word for one symbol.
struct alignas(4) Word {
  std::uint16_t value, bits;
};

struct EncodeTables {
  /// The divisors are in zigzag order. A coefficient is divided by adding `half` and taking the top of a
  /// product.
  struct alignas(8) Divisor {
    std::uint32_t half, reciprocal;
  } divisors[64];
  Word dc[256], ac[256];
};

struct EncodeJob {
  Frame frame;
  /// Each component has tables of its own.
  const EncodeTables* tables;
  const std::uint8_t* pixels;
  /// `Measuring` stores the scan's size here.
  std::int64_t* bytes;
  /// `Emitting` writes that many bytes here. They must start as zeros.
  std::uint32_t* words;

  // The remaining members point to scratch memory.
  std::uint8_t* planes;
  /// The coefficients are laid out as [zigzag index][slot].
  std::int16_t* coefficients;
  /// Each slot has a mask with a bit for each AC coefficient that is not 0, and its block's length in bits,
  /// which then becomes its start.
  std::uint64_t* masks;
  std::int64_t* starts;
};

/// Calls `put(bits, count)` with a symbol's word and the value after it.
template <typename Put>
WARPLINE_PORTABLE void code_value(const Word* words, int zeros, int value, Put put) {
  const int bits = bit_width(value < 0 ? -value : value);
  const Word word = words[zeros * 16 + bits];
  put(std::uint32_t{word.value} << bits | ((value < 0 ? value - 1 : value) & ((1U << bits) - 1)),
      word.bits + bits);
}

template <typename Put>
WARPLINE_PORTABLE void code_ac(const EncodeJob& job, int component, int slot, std::uint64_t mask, Put put) {
  const Word* const words = job.tables[component].ac;
  const std::int64_t blocks = job.frame.blocks();
  int last = 0;
  for (; mask != 0; mask &= mask - 1) {
    const int index = lowest_bit(mask);
    int zeros = index - last - 1;
    for (; zeros > 15; zeros -= 16) code_value(words, 15, 0, put);
    code_value(words, zeros, job.coefficients[index * blocks + slot], put);
    last = index;
  }
  if (last < 63) code_value(words, 0, 0, put);
}

/// Tells whether the block only fills its MCU. libjpeg codes it as flat, with the DC of the block before it.
WARPLINE_PORTABLE bool is_filler(const Frame& frame, Block block) {
  return block.part > 0 && (frame.left_of(block) >= frame.width || frame.top_of(block) >= frame.height);
}

template <typename Put>
WARPLINE_PORTABLE void code_dc(const EncodeJob& job, Block block, Put put) {
  const Frame& frame = job.frame;
  int difference = 0;
  if (!is_filler(frame, block)) {
    Block before = block.part > 0 ? Block{block.component, block.mcu, block.part - 1}
                                  : Block{block.component, block.mcu - 1, frame.parts(block.component) - 1};
    while (before.mcu >= 0 && is_filler(frame, before)) --before.part;
    difference = job.coefficients[frame.slot_of(block)] -
                 (before.mcu < 0 ? 0 : job.coefficients[frame.slot_of(before)]);
  }
  code_value(job.tables[block.component].dc, 0, difference, put);
}

/// Converts the colours, shrinks the chroma and pads the edges, for a row of a block at a time.
struct MakePlanes {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const EncodeJob& job) { return groups_of(job.frame.blocks(), kThreads / 8); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job, int group) {
    const Frame frame = job.frame;
    for_each_in_group<kThreads>(team, group, std::int64_t{8} * frame.blocks(), [&](std::int64_t index, int) {
      const int component = frame.block_in_slot(static_cast<int>(index / 8)).component;
      const auto run = static_cast<int>(index - std::int64_t{8} * frame.first_slot(component));
      const int x = run % (frame.pitch(component) / 8) * 8;
      const int y = run / (frame.pitch(component) / 8);
      Packed<8> samples{};
      WARPLINE_UNROLL
      for (int i = 0; i < 8; ++i)
        samples.set(i, component == 0 ? convert(frame, job.pixels, 0, x + i, y)
                                      : chroma(frame, job.pixels, component, x + i, y));
      samples.store(job.planes + 8 * index);
    });
  }

 private:
  WARPLINE_PORTABLE static int convert(const Frame& frame, const std::uint8_t* pixels, int component, int x,
                                       int y) {
    const std::uint8_t* const pixel =
        pixels + (std::int64_t{lesser(y, frame.height - 1)} * frame.width + lesser(x, frame.width - 1)) *
                     frame.components;
    if (frame.components == 1) return *pixel;
    if (component == 0) return (19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 32768) >> 16;
    const int sum = component == 1 ? 32768 * pixel[2] - 11059 * pixel[0] - 21709 * pixel[1]
                                   : 32768 * pixel[0] - 27439 * pixel[1] - 5329 * pixel[2];
    return (sum + (128 << 16) + 32767) >> 16;
  }

  /// The right edge is padded before shrinking and the bottom after it, and the rounding alternates.
  WARPLINE_PORTABLE static int chroma(const Frame& frame, const std::uint8_t* pixels, int component, int x,
                                      int y) {
    if (!frame.halves_width()) return convert(frame, pixels, component, x, y);
    const auto pair = [&](int row) {
      return convert(frame, pixels, component, 2 * x, row) +
             convert(frame, pixels, component, 2 * x + 1, row);
    };
    if (!frame.halves_height()) return (pair(y) + x % 2) >> 1;
    const int top = 2 * lesser(y, frame.chroma_height() - 1);
    return (pair(top) + pair(top + 1) + 1 + x % 2) >> 2;
  }
};

/// Transforms and quantises each block, and counts the bits of its AC coefficients.
struct QuantiseBlocks {
  static constexpr int kThreads = 128;
  using Shared = NothingShared;

  static int groups(const EncodeJob& job) { return groups_of(job.frame.blocks(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job, int group) {
    const Frame frame = job.frame;
    for_each_in_group<kThreads>(team, group, frame.blocks(), [&](int slot, int) {
      const Block block = frame.block_in_slot(slot);
      const std::uint8_t* row =
          job.planes + frame.offset_of(block.component, frame.left_of(block), frame.top_of(block));
      int values[64];
      WARPLINE_UNROLL
      for (int y = 0; y < 8; ++y, row += frame.pitch(block.component)) {
        const auto samples = Packed<8>::load(row);
        WARPLINE_UNROLL
        for (int x = 0; x < 8; ++x) values[8 * y + x] = samples[x] - 128;
      }
      forward_dct(values);
      const EncodeTables::Divisor* const divisors = job.tables[block.component].divisors;
      std::int16_t* coefficient = job.coefficients + slot;
      std::uint64_t mask = 0;
      WARPLINE_UNROLL
      for (int i = 0; i < 64; ++i, coefficient += frame.blocks()) {
        const int value = values[unzigzag(i)];
        const EncodeTables::Divisor divisor = divisors[i];
        const auto magnitude = static_cast<int>(
            std::uint64_t{(value < 0 ? -value : value) + divisor.half} * divisor.reciprocal >> 32U);
        *coefficient = static_cast<std::int16_t>(value < 0 ? -magnitude : magnitude);
        if (i > 0 && magnitude != 0) mask |= std::uint64_t{1} << i;
      }
      if (is_filler(frame, block)) mask = 0;
      int bits = 0;
      code_ac(job, block.component, slot, mask, [&](std::uint32_t, int count) { bits += count; });
      job.masks[slot] = mask;
      job.starts[slot] = bits;
    });
  }
};

/// Adds the bits of each DC difference, which needs the block before.
struct MeasureBlocks {
  static constexpr int kThreads = 256;
  using Shared = NothingShared;

  static int groups(const EncodeJob& job) { return groups_of(job.frame.blocks(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job, int group) {
    for_each_in_group<kThreads>(team, group, job.frame.blocks(), [&](int slot, int) {
      code_dc(job, job.frame.block_in_slot(slot),
              [&](std::uint32_t, int count) { job.starts[slot] += count; });
    });
  }
};

/// Lays the blocks end to end.
struct PlaceBlocks {
  static constexpr int kThreads = 1024;
  using Shared = NothingShared;

  static int groups(const EncodeJob& /*job*/) { return 1; }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job,
                                    int /*group*/) {
    const Frame frame = job.frame;
    const auto entry = [&](int mcu, int place) -> std::int64_t& {
      return job.starts[frame.slot_of(frame.block_at(mcu, place))];
    };
    const std::int64_t bits = team.prefix_sums(
        frame.mcus,
        [&](int mcu) {
          std::int64_t sum = 0;
          for (int place = 0; place < frame.blocks_per_mcu(); ++place) sum += entry(mcu, place);
          return sum;
        },
        [&](int mcu, std::int64_t start, std::int64_t) {
          for (int place = 0; place < frame.blocks_per_mcu(); ++place) {
            const std::int64_t own = entry(mcu, place);
            entry(mcu, place) = start;
            start += own;
          }
        });
    if (team.is_leader()) *job.bytes = groups_of(bits, 8);
  }
};

struct EmitBlocks {
  static constexpr int kThreads = 128;
  using Shared = NothingShared;

  static int groups(const EncodeJob& job) { return groups_of(job.frame.blocks(), kThreads); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job, int group) {
    for_each_in_group<kThreads>(team, group, job.frame.blocks(), [&](int slot, int) {
      // Neighbours share words, so they are merged in. Their bytes lie in the order of the file.
      std::uint32_t* word = job.words + job.starts[slot] / 32;
      const auto merge = [&](std::uint32_t bits) {
        team.merge(word++, bits << 24U | (bits & 0xFF00U) << 8U | (bits >> 8U & 0xFF00U) | bits >> 24U);
      };
      std::uint64_t pending = 0;
      int count = static_cast<int>(job.starts[slot] % 32);
      const auto put = [&](std::uint32_t bits, int more) {
        pending = pending << more | bits;
        count += more;
        if (count < 32) return;
        count -= 32;
        merge(static_cast<std::uint32_t>(pending >> count));
      };
      const Block block = job.frame.block_in_slot(slot);
      code_dc(job, block, put);
      code_ac(job, block.component, slot, job.masks[slot], put);
      if (const int padding = -count & 7; slot == job.frame.blocks() - 1) put((1U << padding) - 1, padding);
      if (count > 0) merge(static_cast<std::uint32_t>(pending << (32 - count)));
    });
  }
};

/// Between these two lists of stages, the host allocates memory for the scans.
using Measuring = Stages<MakePlanes, QuantiseBlocks, MeasureBlocks, PlaceBlocks>;
using Emitting = Stages<EmitBlocks>;

}  // namespace warpline::math::jpeg
