#pragma once

#include "kernels/math/fft.h"

namespace warpline::math {

/// What math::TablePlan looks up, computed instead, for a number of points that is known when compiling. The
/// radices must be those that ops/fft picks, since the twiddles still come from its tables.
template <bool kConvolution, int... kRadices>
struct FixedPlan {
  static constexpr bool kConvolves = kConvolution;
  static constexpr int kStages = sizeof...(kRadices);
  static constexpr int kPoints = (kRadices * ...);

  WARPLINE_PORTABLE static constexpr int radix(int s) {
    constexpr int kAll[] = {kRadices...};
    return kAll[s];
  }

  WARPLINE_PORTABLE static constexpr FftStage stage(int s) {
    int columns = 1;
    int stride = 1;
    for (int later = kStages - 1; later > s; --later) {
      columns *= radix(later);
      stride = (stride * radix(later)) | 1;
    }
    // A stage has as many twiddles as its span exceeds the next one's.
    return {radix(s), kPoints / radix(s), stride, columns > 1 ? columns : 0, 0, kPoints - columns * radix(s)};
  }

  template <typename Real>
  WARPLINE_PORTABLE static int input_position(const Fft<Real>& /*fft*/, unsigned n) {
    unsigned position = n;
    for_each_count<0, kStages - 1>([&](auto s) {
      constexpr FftStage kStage = stage(decltype(s)::kValue);
      constexpr FftStage kNext = stage(decltype(s)::kValue + 1);
      position += n / kStage.twiddle_columns * (kStage.stride - kNext.stride * kNext.radix);
    });
    return static_cast<int>(position);
  }

  template <typename Real>
  WARPLINE_PORTABLE static int output_position(const Fft<Real>& /*fft*/, unsigned k) {
    unsigned position = 0;
    for_each_count<0, kStages>([&](auto s) {
      constexpr FftStage kStage = stage(decltype(s)::kValue);
      position += (decltype(s)::kValue + 1 < kStages ? k % kStage.radix : k) * kStage.stride;
      k /= kStage.radix;
    });
    return static_cast<int>(position);
  }

  template <typename Real>
  WARPLINE_PORTABLE static FftButterfly butterfly_of(const Fft<Real>& fft, const FftStage& stage,
                                                     unsigned index) {
    const unsigned columns = greater(stage.twiddle_columns, 1);
    return {input_position(fft, index / columns * columns * stage.radix + index % columns),
            static_cast<int>(index % columns)};
  }

  template <typename Real>
  WARPLINE_PORTABLE static constexpr bool convolves(const Fft<Real>& /*fft*/) {
    return kConvolves;
  }

  template <bool kTransposed, typename Run>
  WARPLINE_PORTABLE static void run_stages(const Run& run) {
    for_each_count<0, kStages>([&](auto s) {
      constexpr FftStage kStage =
          stage(kTransposed ? kStages - 1 - decltype(s)::kValue : decltype(s)::kValue);
      run.template run_butterflies<kStage.radix, kTransposed>(kStage);
      run.team.sync();
    });
  }
};

/// A plan with a kernel of its own, and how many threads share a pair of lines there.
template <int kTeam, bool kConvolves, int... kRadices>
struct CommonPlan {
  static constexpr int kTeamSize = kTeam;
  using Plan = FixedPlan<kConvolves, kRadices...>;
};

/// Calls `visit(CommonPlan{})` for each: powers of two, the sides of HD video and of 12 MP photos, and the
/// convolutions that serve many other lengths.
template <typename Visitor>
void for_each_common_plan(Visitor&& visit) {
  visit(CommonPlan<64, false, 8, 8, 8>{});
  visit(CommonPlan<64, false, 16, 8, 8>{});
  visit(CommonPlan<128, false, 16, 16, 8>{});
  visit(CommonPlan<256, false, 16, 16, 16>{});
  visit(CommonPlan<64, false, 12, 10, 9>{});
  visit(CommonPlan<128, false, 16, 12, 10>{});
  visit(CommonPlan<256, false, 9, 8, 7, 6>{});
  visit(CommonPlan<256, false, 9, 8, 8, 7>{});
  visit(CommonPlan<64, true, 16, 8, 8>{});
  visit(CommonPlan<128, true, 16, 16, 8>{});
  visit(CommonPlan<256, true, 16, 16, 16>{});
}

}  // namespace warpline::math
