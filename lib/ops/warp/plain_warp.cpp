#include "ops/warp/plain_warp.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/thread_pool.h"

namespace warpline {
namespace {

using math::PlainWarp;

/// Warps one row of tiles.
template <int kChannels>
void warp_band(PlainWarp warp, const std::uint8_t* source, std::uint8_t* __restrict__ picture, Size size,
               int top) {
  std::array<int, PlainWarp::kTileWidth> across{};
  std::array<int, PlainWarp::kTileWidth> down{};
  for (int left = 0; left < size.width; left += PlainWarp::kTileWidth) {
    const PlainWarp::Tile tile = warp.tile_at(left, top);
    const auto columns = static_cast<int>(std::min<std::int64_t>(PlainWarp::kTileWidth, size.width - left));
    for (int y = 0; y < PlainWarp::kTileHeight && top + y < size.height; ++y) {
      // In a loop of their own, the positions are computed on vectors.
      for (int x = 0; x < columns; ++x)
        tile.locate(static_cast<float>(x), static_cast<float>(y), across[x], down[x]);
      std::uint8_t* out = picture + ((top + y) * size.width + left) * kChannels;
      for (int x = 0; x < columns; ++x) {
        const std::uint32_t pixel = warp.sample<kChannels>(source, tile, across[x], down[x]);
        for (int c = 0; c < kChannels; ++c) *out++ = static_cast<std::uint8_t>(pixel >> (8 * c));
      }
    }
  }
}

}  // namespace

void PlainWarpAction::run(const HostCall& call) const {
  const Pictures to = pictures_of(call.outputs[0].layout);
  const std::int64_t bands = divide_up<std::int64_t>(to.height, PlainWarp::kTileHeight);
  parallel_for(to.count * bands, useful_threads(to.pixels(), call.threads),
               [&](std::int64_t first, std::int64_t end) {
                 math::visit_channels(to.channels, [&](auto channels) {
                   for (std::int64_t band = first; band < end; ++band) {
                     const std::int64_t picture = band / bands;
                     warp_band<channels.kValue>(
                         warp_, call.input.data.data() + picture * warp_.width * warp_.height * to.channels,
                         call.outputs[0].data.data() + picture * to.width * to.height * to.channels,
                         to.size(), static_cast<int>(band % bands * PlainWarp::kTileHeight));
                   }
                 });
               });
}

double greatest_stretch(const math::PerspectiveMap& map, Size size) {
  double greatest = 0;
  for (const std::int64_t y : {std::int64_t{0}, size.height - 1}) {
    for (const std::int64_t x : {std::int64_t{0}, size.width - 1}) {
      const math::Footprint at = map.at(static_cast<int>(x), map.row(static_cast<int>(y)));
      const double squared = (at.xx + at.yy) / 2 + std::hypot((at.xx - at.yy) / 2, at.xy);
      if (!(std::abs(at.x) + std::abs(at.y) < PlainWarp::kFarthest) || std::isnan(squared)) return HUGE_VAL;
      greatest = std::max(greatest, std::sqrt(squared));
    }
  }
  return greatest;
}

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

}  // namespace warpline
