#include "ops/warp/warp.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/thread_pool.h"
#include "kernels/warp/sampler.h"
#include "ops/convert/convert.h"
#include "ops/convert/fill.h"
#include "ops/convert/nodata.h"
#include "ops/warp/host_sampler.h"

namespace warpline {
namespace {

using math::Sampling;

/// A band of rows is taken a run at a time, so that what it reads stays in the cache however the map turns
/// it.
constexpr int kBandRows = 16;

template <typename T, int kChannels, int kRadius>
void warp_run(const PixelRun& run) {
  const DonePixels done = sample_plain_pixels(run);
  if (std::memchr(done.data(), 0, run.count) == nullptr) return;
  const Sampling sampling = run.sampling;
  const math::Layers layers{{run.picture}, {run.destination}, 1};
  const math::Sampler<T, kChannels, kRadius> sampler(sampling, layers);
  const auto sample_rest = [&](const auto map) {
    const auto shared = map.row(run.y);
    for (int i = 0; i < run.count; ++i) {
      if (done[i] == 0) sampler.sample(map.at(run.left + i, shared, sampling.antialias), i * kChannels);
    }
  };
  std::visit(sample_rest, run.map);
}

Sampling::Filter filter_of(Filter filter) {
  return filter == Filter::nearest    ? Sampling::Filter::nearest
         : filter == Filter::bilinear ? Sampling::Filter::bilinear
         : filter == Filter::bicubic  ? Sampling::Filter::bicubic
                                      : Sampling::Filter::lanczos;
}

Sampling::Border border_of(Border border) {
  return border == Border::constant    ? Sampling::Border::constant
         : border == Border::replicate ? Sampling::Border::replicate
                                       : Sampling::Border::reflect;
}

Sampling sampling_of(const Layout& layout, const WarpOptions& options, bool is_disc,
                     const ColorEncoding& encoding) {
  const Pictures from = pictures_of(layout);
  Sampling sampling{layout.type,
                    from.channels,
                    static_cast<int>(from.width),
                    static_cast<int>(from.height),
                    has_alpha(layout),
                    filter_of(options.filter),
                    options.antialias,
                    border_of(options.border),
                    is_disc,
                    {}};
  const Bytes background = pixel_of(options.background, layout, encoding);
  math::visit_sample_type(layout.type, [&](auto type) {
    for (int c = 0; c < from.channels; ++c) {
      typename decltype(type)::Type sample;
      std::memcpy(&sample, &background[c * sizeof(sample)], sizeof(sample));
      sampling.background[c] = sample;
    }
  });
  return sampling;
}

}  // namespace

void WarpAction::run(const HostCall& call) const {
  constexpr int kCostInElements = 8;
  const Pictures to = pictures_of(call.outputs[0].layout);
  const std::size_t pixel_bytes = to.channels * size_of(sampling_.type);
  void (*warp)(const PixelRun&) = nullptr;
  math::visit_sample_type(sampling_.type, [&](auto type) {
    math::visit_channels(to.channels, [&](auto channels) {
      sampling_.visit_radius([&](auto radius) {
        warp = warp_run<typename decltype(type)::Type, decltype(channels)::kValue, decltype(radius)::kValue>;
      });
    });
  });
  const auto warp_rows = [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t top = first; top < end; top += kBandRows) {
      for (int left = 0; left < to.width; left += PixelRun::kMostPixels) {
        for (std::int64_t row = top; row < std::min(top + kBandRows, end); ++row) {
          warp({sampling_, map_,
                call.input.data.data() + row / to.height * sampling_.height * sampling_.width * pixel_bytes,
                static_cast<int>(row % to.height), left,
                static_cast<int>(std::min<std::int64_t>(PixelRun::kMostPixels, to.width - left)),
                call.outputs[0].data.data() + (row * to.width + left) * pixel_bytes});
        }
      }
    }
  };
  parallel_for(to.count * to.height, useful_threads(to.pixels() * kCostInElements, call.threads), warp_rows);
}

void check_warp_options(const WarpOptions& options) {
  if (options.filter == Filter::hamming || options.filter == Filter::box)
    refuse("`filter` must be bilinear, bicubic, lanczos or nearest");
}

std::optional<Size> checked_size(std::int64_t width, std::int64_t height) {
  if (width == 0 && height == 0) return std::nullopt;
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxSide)
    refuse("`size` needs both sides, each from 1 to {}", kMaxSide);
  return Size{width, height};
}

std::string size_label(std::int64_t width, std::int64_t height) {
  return width == 0 ? "" : fmt::format("{}x{}", width, height);
}

Outline warped_shape(Outline input, std::optional<Size> size, const WarpOptions& options) {
  input.require_picture();
  return resized(std::move(input), size ? Lengths::exactly(size->width) : Lengths::from(1),
                 size ? Lengths::exactly(size->height) : Lengths::from(1),
                 options.border == Border::constant && options.background.alpha < 255);
}

Slot plan_sampling(Program& program, Slot slot, Annotations& annotations, WarpOptions options, bool is_disc,
                   const WarpAdder& add) {
  slot = plan_label_type(program, slot);
  options.background = fill_for(options.background, annotations);
  if (options.border == Border::constant) slot = plan_alpha_for(program, slot, options.background);
  const auto warp = [&](Slot source, Filter filter, Color fill) {
    return add(source, sampling_of(program.layout(source), {filter, options.antialias, options.border, fill},
                                   is_disc, annotations.encoding));
  };
  if (!annotations.nodata || options.filter == Filter::nearest)
    return warp(slot, options.filter, options.background);
  return plan_around_nodata(
      program, slot, *annotations.nodata,
      [&](Slot hidden) { return warp(hidden, options.filter, {.level = NAN}); },
      warp(slot, Filter::nearest, options.background));
}

double greatest_stretch(const math::PerspectiveMap& map, Size size) {
  constexpr double kFarthest = 1 << 30;
  double greatest = 0;
  for (const std::int64_t y : {std::int64_t{0}, size.height - 1}) {
    for (const std::int64_t x : {std::int64_t{0}, size.width - 1}) {
      const math::Footprint at = map.at(static_cast<int>(x), map.row(static_cast<int>(y)));
      const double squared = (at.xx + at.yy) / 2 + std::hypot((at.xx - at.yy) / 2, at.xy);
      if (!(std::abs(at.x) + std::abs(at.y) < kFarthest) || std::isnan(squared)) return HUGE_VAL;
      greatest = std::max(greatest, std::sqrt(squared));
    }
  }
  return greatest;
}

std::shared_ptr<const Action> warp_action(Sampling sampling, const CoordinateMap& map, Size size) {
  if (const auto* perspective = std::get_if<math::PerspectiveMap>(&map)) {
    // Nearly every alignment shrinks some part a little, too little to alias.
    constexpr double kHarmlessStretch = 1.125;
    if (greatest_stretch(*perspective, size) <= kHarmlessStretch) sampling.antialias = false;
  }
  return std::make_shared<WarpAction>(sampling, map);
}

std::optional<Resolution> warped_resolution(Resolution source, const math::Matrix3<double>& back,
                                            Size canvas) {
  const double x = static_cast<double>(canvas.width - 1) / 2;
  const double y = static_cast<double>(canvas.height - 1) / 2;
  const auto density_along = [&](double across, double down) {
    const auto from = math::Transfer<double>::of(back, {x - across / 2, y - down / 2, 0, 0, 0});
    const auto to = math::Transfer<double>::of(back, {x + across / 2, y + down / 2, 0, 0, 0});
    return 1 / std::hypot((to.u - from.u) / source.x, (to.v - from.v) / source.y);
  };
  const Resolution warped{density_along(1, 0), density_along(0, 1), source.has_unit};
  return std::isnormal(warped.x * warped.y) ? std::optional(warped) : std::nullopt;
}

Slot plan_warp(Program& program, Slot slot, Annotations& annotations, const CoordinateMap& map, Size size,
               const WarpOptions& options, bool is_disc) {
  return plan_sampling(program, slot, annotations, options, is_disc,
                       [&](Slot source, const Sampling& sampling) {
                         return program.add(warp_action(sampling, map, size), source,
                                            {with_size(program.layout(source), size)});
                       });
}

}  // namespace warpline
