#pragma once

#include "kernels/jpeg/jpeg_pixels.h"
#include "kernels/jpeg/jpeg_scans_job.h"

// Decodes each block from all its scans. The walk has followed the same symbols, and found them regular and
// within their scans, so only their values remain to be checked.

namespace warpline::math::jpeg {

/// One block's coefficients, in a column of shared memory since registers cannot be indexed.
template <int kPitch>
class GrowingBlock {
 public:
  WARPLINE_PORTABLE explicit GrowingBlock(std::int16_t* column) : column_(column) {
    WARPLINE_UNROLL
    for (int i = 1; i < 64; ++i) at(i) = 0;
  }

  WARPLINE_PORTABLE std::int16_t& at(int index) { return column_[std::ptrdiff_t{index} * kPitch]; }
  WARPLINE_PORTABLE bool has_overflowed() const { return has_overflowed_; }

  WARPLINE_PORTABLE void replay(const Scan& scan, const Table& table, int start) {
    if (scan.refines) {
      refine(scan, table, start);
    } else if (start >= 0) {
      begin(scan, table, start);
    }
  }

 private:
  WARPLINE_PORTABLE void begin(const Scan& scan, const Table& table, int start) {
    const CodeKind kind = scan.ac_kind();
    const int last = scan.last;
    const int unit = 1 << scan.shift;
    BitReader reader(scan.words, start);
    for (int index = greater(scan.first, 1) - 1; index < last;) {
      const std::uint32_t window = reader.window();
      const Symbol symbol = table.find(window, kind);
      if (symbol.ends_block()) return;
      index += symbol.advance();
      const int value = symbol.value(window) * unit;
      has_overflowed_ |= value <= -(1 << kCoefficientBits) || value >= 1 << kCoefficientBits;
      at(index) = static_cast<std::int16_t>(value);
      nonzero_ |= std::uint64_t{value != 0} << index;
      reader.skip(symbol.bits());
    }
  }

  /// The correction bits are gathered first and applied after, which keeps a warp's threads together.
  WARPLINE_PORTABLE void refine(const Scan& scan, const Table& table, int start) {
    const std::uint64_t band = (~std::uint64_t{0} >> (64 - scan.length())) << scan.first;
    const std::uint64_t history = nonzero_ & band;
    const int last = scan.last;
    const int unit = 1 << scan.shift;
    BitReader reader(scan.words, start < 0 ? ~start : start);
    std::uint64_t corrections = 0;
    int gathered = 0;
    const auto gather_up_to = [&](int count) {
      while (gathered < count) {
        const int bits = lesser(count - gathered, 32);
        corrections = corrections << bits | reader.window() >> (32 - bits);
        reader.skip(bits);
        gathered += bits;
      }
    };
    std::uint64_t zeros = band & ~history;
    for (int index = start < 0 ? last : 0; index < last;) {
      const std::uint32_t window = reader.window();
      const Symbol symbol = table.find(window, CodeKind::refining_ac);
      reader.skip(symbol.bits());
      if (symbol.ends_block()) break;
      for (int run = symbol.advance(); run > 1; --run) zeros &= zeros - 1;
      index = lowest_bit(zeros);
      const std::uint64_t place = zeros & ~(zeros - 1);
      zeros ^= place;
      at(index) = static_cast<std::int16_t>(symbol.value(window) * unit);
      if (symbol.value_bits() > 0) nonzero_ |= place;
      gather_up_to(count_bits(history & (place - 1)));
    }
    gather_up_to(count_bits(history));
    for (std::uint64_t left = history; corrections != 0; corrections >>= 1U) {
      const int index = highest_bit(left);
      left ^= std::uint64_t{1} << index;
      const int value = at(index);
      at(index) =
          static_cast<std::int16_t>(value + static_cast<int>(corrections & 1U) * (value < 0 ? -unit : unit));
    }
  }

  std::int16_t* column_;
  std::uint64_t nonzero_ = 0;
  bool has_overflowed_ = false;
};

/// Replays and transforms the blocks that hold pixels. Those that only pad an MCU are never read.
struct ReplayBlocks {
  static constexpr int kThreads = 128;

  struct Shared {
    std::int16_t coefficients[64 * kThreads];
  };

  WARPLINE_PORTABLE static int groups_of_component(const Frame& frame, int component) {
    return groups_of(frame.blocks_across(component) * frame.blocks_down(component), kThreads);
  }

  static int groups(const ScansJob& job) {
    return groups_of_component(job.frame, 0) + (job.frame.components - 1) * groups_of_component(job.frame, 1);
  }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const ScansJob& job, int group) {
    const Frame frame = job.frame;
    for (int i = 0; i <= frame.components; ++i) {
      if (job.is_walked[i] != 0) continue;
      if (team.is_leader()) team.raise(job.is_irregular, 1);
      return;
    }
    int component = 0;
    for (; group >= groups_of_component(frame, component); ++component)
      group -= groups_of_component(frame, component);
    const int across = frame.blocks_across(component);
    for_each_in_group<kThreads>(
        team, group, across * frame.blocks_down(component), [&](int index, int member) {
          GrowingBlock<kThreads> block(&shared.coefficients[member]);
          for (int i = 0; i < job.scan_count; ++i) {
            const Scan::Part& part = job.scans[i].parts[component];
            if (part.ac != nullptr) block.replay(job.scans[i], *part.ac, part.starts[index]);
          }
          const int x = index % across;
          const int y = index / across;
          block.at(0) = job.dc_at(component, x, y);
          int values[64];
          WARPLINE_UNROLL
          for (int i = 0; i < 64; ++i) values[unzigzag(i)] = block.at(i) * job.steps[component][i];
          const bool fits = all_fit(values, kCoefficientBits);
          if (!inverse_dct(values) || !fits || block.has_overflowed()) team.raise(job.is_irregular, 1);
          store_block(values, job.planes + frame.offset_of(component, 8 * x, 8 * y), frame.pitch(component));
        });
  }
};

using Replaying = Stages<ReplayBlocks, MakePixels>;

}  // namespace warpline::math::jpeg
