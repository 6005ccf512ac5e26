#include "ops/warp/warp.h"

#include <algorithm>
#include <array>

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

void launch_warp(Stream& stream, Calls<WarpAction> calls) {
  std::vector<kernels::PlainWarpJob> plains;
  std::vector<kernels::WarpJob<math::PerspectiveMap>> perspectives;
  std::vector<kernels::WarpJob<math::PolarMap>> polars;
  for (const auto& call : calls) {
    const math::Sampling& sampling = call.action.sampling();
    const Pictures to = pictures_of(call.outputs[0].layout);
    const auto width = static_cast<int>(to.width);
    const auto height = static_cast<int>(to.height);
    const auto add = [&](auto& jobs, const auto& map) {
      const int patch = patch_width_for(map, to.size());
      constexpr int kPixels = std::decay_t<decltype(jobs)>::value_type::kPixels;
      jobs.push_back(
          {sampling, map, call.input->data, call.outputs[0].data, to.count, width, height, patch,
           kernels::PictureTiles::of(width, height, patch * kPixels, kernels::kBlockThreads / patch), 0});
    };
    const auto* perspective = std::get_if<math::PerspectiveMap>(&call.action.map());
    if (perspective == nullptr) {
      add(polars, std::get<math::PolarMap>(call.action.map()));
    } else if (const auto plain = as_plain(sampling, *perspective, to.size())) {
      plains.push_back({*plain, to.channels, static_cast<const std::uint8_t*>(call.input->data),
                        static_cast<std::uint8_t*>(call.outputs[0].data), to.count, width, height});
    } else {
      add(perspectives, *perspective);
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
