#include "ops/warp/host_sampler.h"

#include <algorithm>
#include <bit>

#include "kernels/common/sample.h"
#include "kernels/warp/filters.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/warp/host_sampler.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "ops/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpline::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMostPixels = PixelRun::kMostPixels;

/// Tells for each pixel of a run where its first tap is, and how far beyond a whole pixel it lies. One that
/// is not plain has the picture's first pixel.
struct Places {
  std::array<int, kMostPixels> left;
  std::array<int, kMostPixels> top;
  std::array<float, kMostPixels> across;
  std::array<float, kMostPixels> down;
  std::array<int, kMostPixels> is_plain;
};

template <bool kAntialias, typename Map>
HWY_INLINE void place_with(const PixelRun& run, const Map map, int radius, Places& __restrict__ places) {
  const math::Sampling sampling = run.sampling;
  const auto row = map.row(run.y);
  const int left = run.left;
  const int count = run.count;
  const auto bounded = [](double coordinate) {
    return coordinate >= 0 ? math::lesser(coordinate, 0x1p30) : -1;
  };
  for (int i = 0; i < count; ++i) {
    const math::Footprint at = map.at(left + i, row);
    const int x = static_cast<int>(bounded(at.x));
    const int y = static_cast<int>(bounded(at.y));
    const int is_plain =
        static_cast<int>(sampling.holds(x + 1 - radius, y + 1 - radius, x + radius, y + radius)) &
        static_cast<int>(!(kAntialias && at.shrinks()));
    places.left[i] = (x + 1 - radius) * is_plain;
    places.top[i] = (y + 1 - radius) * is_plain;
    places.across[i] = static_cast<float>(at.x - x);
    places.down[i] = static_cast<float>(at.y - y);
    places.is_plain[i] = is_plain;
  }
}

HWY_NOINLINE WARPLINE_FLATTEN void place(const PixelRun& run, int radius, Places& places) {
  const auto with = [&](const auto& map) HWY_ATTR {
    run.sampling.antialias ? place_with<true>(run, map, radius, places)
                           : place_with<false>(run, map, radius, places);
  };
  if (const auto* perspective = std::get_if<math::PerspectiveMap>(&run.map)) return with(*perspective);
  const auto& polar = std::get<math::PolarMap>(run.map);
  if (polar.is_log) return with(polar);
  // A loop vectorises only where the compiler knows which form of the map it has.
  const auto linear = [&](bool inverse) {
    return math::PolarMap{polar.center_x,        polar.center_y, polar.step, polar.rows,
                          polar.radians_per_row, false,          inverse,    polar.radians};
  };
  polar.inverse ? with(linear(true)) : with(linear(false));
}

template <int kRadius>
using Weights = std::array<std::array<float, kMostPixels>, 2 * kRadius>;

template <int kRadius>
HWY_NOINLINE WARPLINE_FLATTEN void weigh(const float* __restrict__ fractions, int count,
                                         Weights<kRadius>& __restrict__ weights) {
  for (int i = 0; i < count; ++i) {
    const math::PlainWeights<kRadius> plain(fractions[i]);
    for (int tap = 0; tap < 2 * kRadius; ++tap) weights[tap][i] = plain.of_taps[tap];
  }
}

template <typename D, typename T>
HWY_INLINE auto load_floats(D floats, const T* samples) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(floats, samples);
  } else {
    return hn::ConvertTo(
        floats, hn::PromoteTo(hn::Rebind<std::int32_t, D>(), hn::LoadU(hn::Rebind<T, D>(), samples)));
  }
}

/// A row of a pixel's taps is one vector, or a few. Those are blended down first, and then across.
template <typename T, int kChannels, int kRadius>
HWY_NOINLINE void blend(const PixelRun& run, const Places& places, float* __restrict__ results) {
  constexpr int kTaps = 2 * kRadius;
  constexpr auto kPixel = std::bit_ceil<std::size_t>(kChannels);
  constexpr auto kRow = std::bit_ceil<std::size_t>((kTaps - 1) * kChannels + kPixel);
  const int count = run.count;
  Weights<kRadius> weights;
  alignas(64) std::array<std::array<float, kRow>, kMostPixels> columns;

  weigh<kRadius>(places.down.data(), count, weights);
  const hn::CappedTag<float, kRow> row;
  const auto* picture = static_cast<const T*>(run.picture);
  const std::int64_t pitch = std::int64_t{run.sampling.width} * kChannels;
  for (int i = 0; i < count; ++i) {
    const T* first = picture + places.top[i] * pitch + places.left[i] * kChannels;
    for (std::size_t lane = 0; lane < (kTaps - 1) * kChannels + kPixel; lane += hn::MaxLanes(row)) {
      auto sum = hn::Mul(load_floats(row, first + lane), hn::Set(row, weights[0][i]));
      for (int tap = 1; tap < kTaps; ++tap)
        sum = hn::MulAdd(load_floats(row, first + tap * pitch + lane), hn::Set(row, weights[tap][i]), sum);
      hn::Store(sum, row, &columns[i][lane]);
    }
  }

  weigh<kRadius>(places.across.data(), count, weights);
  const hn::CappedTag<float, kPixel> pixel;
  for (int i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kChannels; lane += hn::MaxLanes(pixel)) {
      auto sum = hn::Mul(hn::LoadU(pixel, &columns[i][lane]), hn::Set(pixel, weights[0][i]));
      for (int tap = 1; tap < kTaps; ++tap)
        sum = hn::MulAdd(hn::LoadU(pixel, &columns[i][tap * kChannels + lane]),
                         hn::Set(pixel, weights[tap][i]), sum);
      hn::StoreU(sum, pixel, results + i * kChannels + lane);
    }
  }
}

template <typename T>
HWY_NOINLINE WARPLINE_FLATTEN void sample_as(const PixelRun& run, DonePixels& done) {
  const math::Sampling& sampling = run.sampling;
  const int count = run.count;
  Places places;
  sampling.visit_radius([&](auto radius) { place(run, radius.kValue, places); });
  int plain = 0;
  for (int i = 0; i < count; ++i) plain += done[i] = static_cast<std::uint8_t>(places.is_plain[i]);
  if (plain == 0) return;

  std::array<float, 4 * kMostPixels> results;
  math::visit_channels(sampling.channels, [&](auto channels) {
    constexpr int kChannels = decltype(channels)::kValue;
    sampling.visit_radius([&](auto radius) {
      constexpr int kRadius = decltype(radius)::kValue;
      if constexpr (kRadius > 0) blend<T, kChannels, kRadius>(run, places, results.data());
    });
  });
  const int samples = count * sampling.channels;
  T* __restrict__ destination = static_cast<T*>(run.destination);
  int spoilt = 0;
  for (int i = 0; i < samples; ++i) {
    destination[i] = math::to_sample<T>(results[i]);
    spoilt += !std::is_integral_v<T> && !std::isfinite(results[i]) ? 1 : 0;
  }
  // A NaN may have come through a tap that has no weight.
  for (int i = 0; spoilt > 0 && i < samples; ++i) {
    if (!std::isfinite(results[i])) done[i / sampling.channels] = 0;
  }
}

DonePixels sample_run(const PixelRun& run) {
  DonePixels done{};
  if (run.sampling.has_alpha || run.sampling.filter == math::Sampling::Filter::nearest) return done;
  math::visit_sample_type(run.sampling.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    if constexpr (!std::is_same_v<T, double>) sample_as<T>(run, done);
  });
  return done;
}

}  // namespace warpline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpline {

HWY_EXPORT(sample_run);

DonePixels sample_plain_pixels(const PixelRun& run) {
  return HWY_DYNAMIC_DISPATCH(sample_run)(run);
}

}  // namespace warpline
#endif
