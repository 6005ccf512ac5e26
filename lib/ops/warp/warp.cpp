#include "ops/warp/warp.h"

#include <cstring>

#include "core/error.h"
#include "core/thread_pool.h"
#include "ops/convert/convert.h"
#include "ops/convert/fill.h"
#include "ops/convert/nodata.h"
#include "ops/warp/plain_warp.h"

namespace warpline {
namespace {

using math::Sampling;

template <typename T, int kChannels, typename Map>
void warp_rows(Sampling sampling, Map map, const HostCall& call, std::int64_t first, std::int64_t end) {
  const Pictures to = pictures_of(call.outputs[0].layout);
  const std::int64_t source_samples = std::int64_t{sampling.width} * sampling.height * kChannels;
  for (std::int64_t row = first; row < end; ++row) {
    const math::Sampler<T, kChannels> sampler(
        sampling, call.input.data.as<const T>() + row / to.height * source_samples);
    const auto shared = map.row(static_cast<int>(row % to.height));
    T* pixel = call.outputs[0].data.as<T>() + row * to.width * kChannels;
    for (int x = 0; x < to.width; ++x, pixel += kChannels) sampler.sample(map.at(x, shared), pixel);
  }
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

Sampling sampling_of(const Layout& layout, const WarpOptions& options, bool is_disc) {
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
  const Bytes background = pixel_of(options.background, layout);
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
  constexpr int kCostInElements = 16;
  const Pictures to = pictures_of(call.outputs[0].layout);
  parallel_for(
      to.count * to.height, useful_threads(to.pixels() * kCostInElements, call.threads),
      [&](std::int64_t first, std::int64_t end) {
        math::visit_sample_type(sampling_.type, [&](auto type) {
          math::visit_channels(sampling_.channels, [&](auto channels) {
            using T = typename decltype(type)::Type;
            using Channels = decltype(channels);
            std::visit(
                [&](const auto& map) { warp_rows<T, Channels::kValue>(sampling_, map, call, first, end); },
                map_);
          });
        });
      });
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
                                   is_disc));
  };
  if (!annotations.nodata || options.filter == Filter::nearest)
    return warp(slot, options.filter, options.background);
  return plan_around_nodata(
      program, slot, *annotations.nodata,
      [&](Slot hidden) { return warp(hidden, options.filter, {.level = NAN}); },
      warp(slot, Filter::nearest, options.background));
}

std::shared_ptr<const Action> warp_action(Sampling sampling, const CoordinateMap& map, Size size) {
  if (const auto* perspective = std::get_if<math::PerspectiveMap>(&map)) {
    // Nearly every alignment shrinks some part a little, too little to alias.
    constexpr double kHarmlessStretch = 1.125;
    if (greatest_stretch(*perspective, size) <= kHarmlessStretch) sampling.antialias = false;
    if (const auto plain = as_plain(sampling, *perspective, size))
      return std::make_shared<PlainWarpAction>(*plain);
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
