#pragma once

#include "kernels/png/png_encode_job.h"
#include "kernels/png/row_filter.h"

namespace warpline::math::png {

/// A warp filters each row. It chooses by the specification's heuristic, the least sum of the residuals'
/// sizes.
struct FilterRows {
  static constexpr int kRows = 4;
  static constexpr int kThreads = 32 * kRows;
  using Shared = NothingShared;

  static int groups(const EncodeJob& job) { return groups_of(job.height, kRows); }

  template <typename Team>
  WARPLINE_PORTABLE static void run(const Team& team, Shared& /*shared*/, const EncodeJob& job, int group) {
    team.for_each(group == 0 ? kMarginBytes : 0,
                  [&](int i) { job.filtered[-1 - i] = job.filtered[job.size + i] = 0; });
    team.for_each_warp(lesser(job.height - group * kRows, int{kRows}), [&](const auto& warp, int i) {
      const std::int64_t y = group * kRows + i;
      const std::uint8_t* const here = job.pixels + y * job.row_bytes;
      const Row row{here, y > 0 ? here - job.row_bytes : here, job.row_bytes, job.pixel_bytes};
      // Indices are no amounts, so their differences are no smaller than they are.
      const RowFilter filter = job.is_indexed ? kUnfiltered : y == 0 ? kSub : best_filter(warp, row, job);
      std::uint8_t* const out = job.filtered + y * (job.row_bytes + 1) + 1;
      if (warp.is_leader()) out[-1] = filter;
      apply(warp, filter, row, out);
      // A byte's residual does not depend on its place in a sample, so the order is changed last.
      warp.for_each(job.has_16_bits ? row.length / 2 : 0, [out](std::ptrdiff_t sample) {
        const std::uint8_t low = out[2 * sample];
        out[2 * sample] = out[2 * sample + 1];
        out[2 * sample + 1] = low;
      });
    });
  }

 private:
  struct Row {
    const std::uint8_t* here;
    const std::uint8_t* above;
    int length, pixel_bytes;

    /// The byte must not be in the first pixel.
    template <RowFilter kFilter>
    WARPLINE_PORTABLE std::uint8_t residual(std::ptrdiff_t i) const {
      if (kFilter == kSub) return here[i] - here[i - pixel_bytes];
      if (kFilter == kUp) return here[i] - above[i];
      if (kFilter == kAverage) return here[i] - (here[i - pixel_bytes] + above[i]) / 2;
      if (kFilter == kPaeth)
        return here[i] - paeth<std::int16_t>(here[i - pixel_bytes], above[i], above[i - pixel_bytes]);
      return here[i];
    }
  };

  /// Looks at one stretch of the row in every `sampling`.
  template <RowFilter kFilter, typename Warp>
  WARPLINE_PORTABLE static std::int64_t cost_of(const Warp& warp, Row row, int sampling) {
    constexpr int kStretch = 96;
    const auto size_of = [row](std::ptrdiff_t i) {
      const int residual = static_cast<std::uint8_t>(row.template residual<kFilter>(i) ^ 0x80U) - 0x80;
      return residual < 0 ? -residual : residual;
    };
    return warp.total_in_stretches(row.pixel_bytes, row.length, kStretch, sampling * kStretch, size_of);
  }

  template <typename Warp>
  WARPLINE_PORTABLE static RowFilter best_filter(const Warp& warp, Row row, const EncodeJob& job) {
    const int sampling = job.is_thorough || row.length < 1024 ? 1 : 3;
    RowFilter best = kUp;
    std::int64_t least = cost_of<kUp>(warp, row, sampling);
    const auto consider = [&](RowFilter filter, std::int64_t cost) {
      if (cost < least) best = filter;
      least = lesser(least, cost);
    };
    if (least > 0) consider(kSub, cost_of<kSub>(warp, row, sampling));
    if (least > 0) consider(kPaeth, cost_of<kPaeth>(warp, row, sampling));
    if (least > 0) consider(kUnfiltered, cost_of<kUnfiltered>(warp, row, sampling));
    if (least > 0 && job.tries_average) consider(kAverage, cost_of<kAverage>(warp, row, sampling));
    return best;
  }

  template <RowFilter kFilter, typename Warp>
  WARPLINE_PORTABLE static void subtract(const Warp& warp, Row row, std::uint8_t* __restrict__ out) {
    warp.for_each(row.pixel_bytes, [=](int i) {
      out[i] = row.here[i] - (kFilter <= kSub ? 0 : kFilter == kAverage ? row.above[i] / 2 : row.above[i]);
    });
    warp.for_each(row.length - row.pixel_bytes, [=](std::ptrdiff_t i) {
      out[row.pixel_bytes + i] = row.template residual<kFilter>(row.pixel_bytes + i);
    });
  }

  template <typename Warp>
  WARPLINE_PORTABLE static void apply(const Warp& warp, RowFilter filter, Row row, std::uint8_t* out) {
    if (filter == kUnfiltered) subtract<kUnfiltered>(warp, row, out);
    if (filter == kSub) subtract<kSub>(warp, row, out);
    if (filter == kUp) subtract<kUp>(warp, row, out);
    if (filter == kAverage) subtract<kAverage>(warp, row, out);
    if (filter == kPaeth) subtract<kPaeth>(warp, row, out);
  }
};

}  // namespace warpline::math::png
