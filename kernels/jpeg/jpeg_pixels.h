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
  using Shared = NothingShared;

  template <typename Job>
  static int groups(const Job& job) {
    return groups_of(runs_in_row(job.frame) * (job.frame.bottom - job.frame.top), kThreads);
  }

  template <typename Team, typename Job>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const Job& job, int group) {
    if (!job.is_regular()) return;
    const Frame frame = job.frame;
    const int runs = runs_in_row(frame);
    for_each_in_group<kThreads>(team, group, runs * (frame.bottom - frame.top), [&](int index, int) {
      const int x = (frame.left / 8 + index % runs) * 8;
      const int y = frame.top + index / runs;
      const Packed<8> luma[1] = {Packed<8>::load(job.planes + frame.offset_of(0, x, y))};
      if (frame.components == 1) return store_run(luma, frame, x, y, job.pixels);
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
      store_run(rgb, frame, x, y, job.pixels);
    });
  }

 private:
  WARPLINE_PORTABLE static int runs_in_row(const Frame& frame) {
    return groups_of(frame.right, 8) - frame.left / 8;
  }

  /// Stores those of the 8 pixels from (x, y) on that are wanted.
  template <int kChannels>
  WARPLINE_PORTABLE static void store_run(const Packed<8> (&run)[kChannels], const Frame& frame, int x, int y,
                                          std::uint8_t* pixels) {
    std::uint8_t* const row = pixels + std::int64_t{y - frame.top} * (frame.right - frame.left) * kChannels;
    const int start = (x - frame.left) * kChannels;
    const int bytes = lesser(frame.right - x, 8) * kChannels;
    if (start >= 0) return store_unaligned(run, row + start, bytes);
    WARPLINE_UNROLL
    for (int i = 0; i < 8 * kChannels; ++i) {
      if (start + i >= 0 && i < bytes) row[start + i] = static_cast<std::uint8_t>(run[i / 8][i % 8]);
    }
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
