#pragma once

#include "kernels/jpeg/jpeg_dct.h"

// Turns transformed blocks into pixels, with the arithmetic of libjpeg's defaults.

namespace warpline::math::jpeg {

/// Stores samples around 0 in a plane, from its `row` down.
WARPLINE_PORTABLE void store_block(const int (&values)[64], std::uint8_t* row, int pitch) {
  WARPLINE_UNROLL
  for (int y = 0; y < 8; ++y, row += pitch) {
    Packed<8> samples{};
    WARPLINE_UNROLL
    for (int x = 0; x < 8; ++x) samples.set(x, clamp_sample(values[8 * y + x] + 128));
    samples.store(row);
  }
}

/// Enlarges the chroma and converts the colours, for 8 pixels of a row at a time. A job has `frame`,
/// `planes`, `pixels` and `is_regular()`.
struct MakePixels {
  static constexpr int kThreads = 256;

  /// A group's pixels follow each other in the picture. They are gathered here, so that they go out in whole
  /// sectors whatever the width and the crop.
  struct Shared {
    alignas(16) std::uint8_t bytes[kThreads * 24 + 16];
  };

  template <typename Job>
  static int groups(const Job& job) {
    return groups_of(runs_in_row(job.frame) * (job.frame.bottom - job.frame.top), kThreads);
  }

  template <typename Team, typename Job>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& shared, const Job& job, int group) {
    if (!job.is_regular()) return;
    const Frame frame = job.frame;
    const int runs = runs_in_row(frame);
    const int count = runs * (frame.bottom - frame.top);
    const auto column_of = [&](int index) { return (frame.left / 8 + index % runs) * 8; };
    const auto offset_of = [&](int index) {
      return (std::int64_t{index / runs} * (frame.right - frame.left) +
              greater(column_of(index) - frame.left, 0)) *
             frame.components;
    };
    const std::int64_t first = offset_of(group * kThreads);
    const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(job.pixels + first) % 16);
    for_each_in_group<kThreads>(team, group, count, [&](int index, int) {
      const int x = column_of(index);
      const int y = frame.top + index / runs;
      std::uint8_t* const own = shared.bytes + skew + static_cast<int>(offset_of(index) - first);
      const Packed<8> luma[1] = {Packed<8>::load(job.planes + frame.offset_of(0, x, y))};
      if (frame.components == 1) return store_run(luma, frame, x, own);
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
      store_run(rgb, frame, x, own);
    });
    const int end = skew + static_cast<int>(offset_of(lesser((group + 1) * kThreads, count)) - first);
    const auto destination = [&](int at) { return job.pixels + (first + at - skew); };
    team.for_each(groups_of(end, 16), [&](int part) {
      const int at = 16 * part;
      if (at >= skew && at + 16 <= end) return Packed<16>::load(shared.bytes + at).store(destination(at));
      for (int i = greater(at, skew); i < lesser(at + 16, end); ++i) *destination(i) = shared.bytes[i];
    });
  }

 private:
  WARPLINE_PORTABLE static int runs_in_row(const Frame& frame) {
    return groups_of(frame.right, 8) - frame.left / 8;
  }

  /// Stores those of the 8 pixels from column `x` on that are wanted, the first of them at `destination`.
  template <int kChannels>
  WARPLINE_PORTABLE static void store_run(const Packed<8> (&run)[kChannels], const Frame& frame, int x,
                                          std::uint8_t* destination) {
    store_unaligned(run, destination, lesser(frame.right - x, 8) * kChannels,
                    greater(frame.left - x, 0) * kChannels);
  }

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
};

}  // namespace warpline::math::jpeg
