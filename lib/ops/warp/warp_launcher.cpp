#include "ops/warp/warp.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "kernels/warp/plain_warp_kernel.h"
#include "kernels/warp/warp_kernel.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

using math::PlainWarp;

/// Returns the same warp in its plain form, if it has one.
std::optional<PlainWarp> as_plain(const math::Sampling& sampling, const math::PerspectiveMap& map,
                                  Size size) {
  using math::Sampling;
  if (sampling.type != ElementType::u8 || sampling.has_alpha ||
      sampling.filter != Sampling::Filter::bilinear || sampling.antialias ||
      sampling.border == Sampling::Border::reflect || greatest_stretch(map, size) > PlainWarp::kMostStretch)
    return std::nullopt;
  // Within a tile, w must not lose its digits to cancellation.
  const math::Vector3<double> w = map.back.w;
  const double least_w = w.z + std::min(w.x * static_cast<double>(size.width - 1), 0.0) +
                         std::min(w.y * static_cast<double>(size.height - 1), 0.0);
  if (std::abs(w.x) * PlainWarp::kTileWidth + std::abs(w.y) * PlainWarp::kTileHeight > least_w / 4)
    return std::nullopt;
  PlainWarp warp{map, sampling.width, sampling.height, sampling.border == Sampling::Border::constant, {}};
  for (std::size_t c = 0; c < std::size(warp.background); ++c)
    warp.background[c] = static_cast<std::uint8_t>(sampling.background[c]);
  return warp;
}

/// A polar map takes every direction.
int patch_width_for(const math::PolarMap& /*map*/, Size /*size*/) {
  return 8;
}

/// Returns the width at which a patch of 32 pixels in the middle spans the fewest rows of the source.
int patch_width_for(const math::PerspectiveMap& map, Size size) {
  const auto row_of = [&](int across, int down) {
    return map
        .at(static_cast<int>(size.width / 2) + across, map.row(static_cast<int>(size.height / 2) + down))
        .y;
  };
  const auto rows_for = [&](int width) {
    return std::abs(row_of(width - 1, 0) - row_of(0, 0)) + std::abs(row_of(0, 32 / width - 1) - row_of(0, 0));
  };
  return std::ranges::min(std::array{8, 16, 32, 4}, {}, rows_for);
}

auto members_of(const math::Sampling& s) {
  return std::tuple(s.type, s.channels, s.width, s.height, s.has_alpha, s.filter, s.antialias, s.border,
                    s.is_disc, std::to_array(s.background));
}

auto members_of(const math::PerspectiveMap& map) {
  return std::bit_cast<std::array<double, 9>>(map);
}

auto members_of(const math::PolarMap& map) {
  return std::tuple(map.center_x, map.center_y, map.step, map.rows, map.is_log, map.inverse);
}

/// Deals a call's pictures out to layers. A layer joins the last job if that has room and warps alike.
template <typename Map>
void add_layers(std::vector<kernels::WarpJob<Map>>& jobs, const DeviceCall<WarpAction>& call,
                const Map& map) {
  using Job = kernels::WarpJob<Map>;
  const math::Sampling& sampling = call.action.sampling();
  const Pictures to = pictures_of(call.outputs[0].layout);
  const auto width = static_cast<int>(to.width);
  const auto height = static_cast<int>(to.height);
  const int most = kernels::most_layers(size_of(sampling.type));
  const std::size_t pixel_bytes = size_of(sampling.type) * to.channels;
  const std::int64_t share = to.count / most;
  for (std::int64_t first = 0; first < to.count;) {
    // What is left after equal shares makes layers of one picture.
    const std::int64_t pictures = first < share * most ? share : 1;
    const auto has_room = [&](const Job& job) {
      return job.layers.count < most && job.pictures == pictures && job.width == width &&
             job.height == height && members_of(job.map) == members_of(map) &&
             members_of(job.sampling) == members_of(sampling);
    };
    if (jobs.empty() || !has_room(jobs.back())) {
      const int patch = patch_width_for(map, to.size());
      jobs.push_back(
          {sampling,
           map,
           {},
           pictures,
           width,
           height,
           patch,
           kernels::PictureTiles::of(width, height, patch * Job::kPixels, kernels::kBlockThreads / patch),
           0});
    }
    math::Layers& layers = jobs.back().layers;
    layers.sources[layers.count] = static_cast<const std::uint8_t*>(call.input->data) +
                                   first * sampling.width * sampling.height * pixel_bytes;
    layers.destinations[layers.count++] =
        static_cast<std::uint8_t*>(call.outputs[0].data) + first * width * height * pixel_bytes;
    first += pictures;
  }
}

void launch_warp(Stream& stream, Calls<WarpAction> calls) {
  std::vector<kernels::PlainWarpJob> plains;
  std::vector<kernels::WarpJob<math::PerspectiveMap>> perspectives;
  std::vector<kernels::WarpJob<math::PolarMap>> polars;
  for (const auto& call : calls) {
    const Pictures to = pictures_of(call.outputs[0].layout);
    const auto* perspective = std::get_if<math::PerspectiveMap>(&call.action.map());
    if (perspective == nullptr) {
      add_layers(polars, call, std::get<math::PolarMap>(call.action.map()));
    } else if (const auto plain = as_plain(call.action.sampling(), *perspective, to.size())) {
      plains.push_back({*plain, to.channels, static_cast<const std::uint8_t*>(call.input->data),
                        static_cast<std::uint8_t*>(call.outputs[0].data), to.count,
                        static_cast<int>(to.width), static_cast<int>(to.height)});
    } else {
      add_layers(perspectives, call, *perspective);
    }
  }
  stream.run_by_kind(std::move(plains));
  stream.run_by_kind(std::move(perspectives));
  stream.run_by_kind(std::move(polars));
}

}  // namespace

template <>
Launcher<WarpAction> launcher_for() {
  return {launch_warp};
}

}  // namespace warpline::gpu
