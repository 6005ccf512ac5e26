#include "ops/align/host_sift.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/buffer.h"
#include "kernels/align/sift_describe.h"
#include "ops/align/share_items.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/align/host_sift.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/vector_team-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

using math::ScaleSpace;

WARPLINE_FLATTEN void resample_rows(ScaleSpace space, int first, int end) {
  const math::Plane to = space.unblurred();
  for (int y = first; y < end; ++y) {
    for (int x = 0; x < to.width; ++x) to.row(y)[x] = space.resampled(x, y);
  }
}

/// `row_at(k)` is the row that is k from the centre.
template <int kRadius, typename RowAt>
WARPLINE_FLATTEN void filter_row(const math::Blur& blur, RowAt row_at, float* __restrict__ out) {
  std::array<const float*, 2 * kRadius + 1> rows{};
  for (int k = -kRadius; k <= kRadius; ++k) rows[kRadius + k] = row_at(k);
  const math::Blur copy = blur;
  const auto filter_at = [&](int x, auto lanes) HWY_ATTR {
    using V = typename VectorOf<float, lanes.kValue>::Type;
    const auto load = [&](int k) HWY_ATTR {
      V values;
      std::memcpy(&values, rows[kRadius + k] + x, sizeof(values));
      return values;
    };
    V sum = load(0) * copy.weights[0];
#pragma GCC unroll 10
    for (int k = 1; k <= kRadius; ++k) sum += (load(-k) + load(k)) * copy.weights[k];
    std::memcpy(out + x, &sum, sizeof(sum));
  };
  constexpr int kLanes = kVectorLanes<float>;
  const int width = copy.from.width;
  if (width < kLanes) {
    for (int x = 0; x < width; ++x) filter_at(x, math::Count<1>{});
    return;
  }
  for (int x = 0; x < width; x += kLanes) filter_at(std::min(x, width - kLanes), math::Count<kLanes>{});
}

template <int kRadius>
void blur_rows(const math::Blur& blur, int first, int end) {
  const math::Plane from = blur.from;
  std::vector<float> padded(from.width + 2 * kRadius);
  float* between = padded.data() + kRadius;
  for (int y = first; y < end; ++y) {
    filter_row<kRadius>(
        blur, [&](int k) { return from.row(std::clamp(y + k, 0, from.height - 1)); }, between);
    std::fill_n(between - kRadius, kRadius, between[0]);
    std::fill_n(between + from.width, kRadius, between[from.width - 1]);
    float* out = blur.to + y * from.width;
    filter_row<kRadius>(
        blur, [&](int k) { return between + k; }, out);
    if (blur.halved == nullptr || y % 2 != 0 || y + 1 == from.height) continue;
    for (int x = 0; x < from.width / 2; ++x) blur.halved[y / 2 * (from.width / 2) + x] = out[2 * x];
  }
}

void blur_plane(const math::Blur& blur, int threads) {
  share_items(
      blur.from.height, std::int64_t{blur.from.width} * blur.from.height, threads, [&](int first, int end) {
        math::visit_radius(blur.radius, [&](auto radius) { blur_rows<radius.kValue>(blur, first, end); });
      });
}

/// Marks the extrema among `count` pixels of the difference between `lower` and the level above it.
HWY_NOINLINE WARPLINE_FLATTEN void mark_extrema(const float* lower, int pitch, int pixels, int count,
                                                float least_contrast, float* __restrict__ highs,
                                                float* __restrict__ lows, std::uint8_t* __restrict__ marks) {
  for (int x = -1; x <= count; ++x) {
    float high = -INFINITY;
    float low = INFINITY;
#pragma GCC unroll 9
    for (int i = 0; i < 9; ++i) {
      const float* at = lower + (i / 3 - 1) * pitch + (i % 3 - 1) * pixels;
      high = math::greater(high, at[x + pixels] - at[x]);
      low = math::lesser(low, at[x + pixels] - at[x]);
    }
    highs[x + 1] = high;
    lows[x + 1] = low;
  }
  for (int x = 0; x < count; ++x) {
    marks[x] = static_cast<std::uint8_t>(math::is_extremum(
        lower[x + pixels] - lower[x], math::greater(math::greater(highs[x], highs[x + 1]), highs[x + 2]),
        math::lesser(math::lesser(lows[x], lows[x + 1]), lows[x + 2]), least_contrast));
  }
}

void fill_cells(const math::SiftProblem& problem, int octave, int first, int end) {
  const ScaleSpace& space = problem.space;
  const int width = space.width >> octave;
  std::vector<float> highs(width);
  std::vector<float> lows(width);
  Bytes marks(width - 2 * math::kSiftBorder);
  for (int y = std::max(first, math::kSiftBorder);
       y < std::min(end, (space.height >> octave) - math::kSiftBorder); ++y) {
    for (int step = 0; step < ScaleSpace::kSteps; ++step) {
      mark_extrema(space.level(octave, step + 1).row(y) + math::kSiftBorder, width, space.pixels_in(octave),
                   static_cast<int>(marks.size()), problem.state->least_contrast, highs.data(), lows.data(),
                   marks.data());
      const std::string_view text(reinterpret_cast<const char*>(marks.data()), marks.size());
      for (auto at = text.find('\1'); at != std::string_view::npos; at = text.find('\1', at + 1)) {
        const int x = math::kSiftBorder + static_cast<int>(at);
        std::uint32_t& cell = *math::cell_of(space, octave, step, x, y);
        cell = std::max(cell, math::cell_key(space, octave, step, x, y));
      }
    }
  }
}

WARPLINE_FLATTEN void orient_points(const math::SiftProblem& problem, int first, int end) {
  math::SiftScratch scratch{};
  for (int i = first; i < end; ++i)
    math::orient_point(VectorTeam{}, problem.space, problem.state->points[i], scratch);
}

WARPLINE_FLATTEN void describe_features(const math::SiftProblem& problem, int first, int end) {
  math::SiftScratch scratch{};
  for (int i = first; i < end; ++i) math::describe_feature(VectorTeam{}, problem, i, scratch);
}

void find_features(const math::SiftProblem& problem, int threads) {
  constexpr int kPixelsPerPoint = 1024;
  const ScaleSpace& space = problem.space;

  if (space.octaves > 0)
    share_items(space.height, space.pixels_in(0), threads,
                [&](int first, int end) { resample_rows(space, first, end); });
  for (int octave = 0; octave < space.octaves; ++octave) {
    for (int level = octave == 0 ? 0 : 1; level < ScaleSpace::kLevels; ++level) {
      blur_plane(space.blur_for(octave, level), threads);
    }
  }
  math::begin_detection(VectorTeam{}, problem);
  for (int octave = 0; octave < space.octaves; ++octave) {
    share_items(space.cells_down(octave), space.pixels_in(octave), threads, [&](int first, int end) {
      fill_cells(problem, octave, first * ScaleSpace::kCell, end * ScaleSpace::kCell);
    });
  }
  math::select_points(VectorTeam{}, problem);
  const int points = problem.state->point_count;
  share_items(points, std::int64_t{points} * kPixelsPerPoint, threads,
              [&](int first, int end) { orient_points(problem, first, end); });
  math::number_features(VectorTeam{}, problem);
  share_items(problem.features->count, std::int64_t{points} * kPixelsPerPoint, threads,
              [&](int first, int end) { describe_features(problem, first, end); });
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(blur_plane);
HWY_EXPORT(find_features);

void blur_on_host(const math::Blur& blur, int threads) {
  HWY_DYNAMIC_DISPATCH(blur_plane)(blur, threads);
}

void find_features_on_host(const math::SiftProblem& problem, int threads) {
  HWY_DYNAMIC_DISPATCH(find_features)(problem, threads);
}

}  // namespace warpline
#endif
