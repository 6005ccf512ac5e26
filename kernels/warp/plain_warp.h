#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/warp/perspective_map.h"

// This is the commonest warp on a GPU, several times as fast as the general sampler: a perspective map, plain
// bilinear, on bytes with no alpha. Positions are f32 within a tile and the blend is in integers, which keeps
// it within 0.63 of exact sampling.

namespace warpline::math {

struct PlainWarp {
  static constexpr int kTileWidth = 32;
  static constexpr int kTileHeight = 16;
  static constexpr int kFractionBits = 11;
  static constexpr int kOne = 1 << kFractionBits;
  /// Within this bound on the map, a tile's positions fit 22 bits.
  static constexpr double kMostStretch = 16;

  PerspectiveMap map;
  int width;
  int height;
  /// Without a background, the last pixel is repeated beyond the edge.
  bool has_background;
  std::uint8_t background[4];

  /// Maps a tile's own pixels to fixed-point positions, which count from `left` and `top`.
  struct Tile {
    Matrix3<float> local;
    int left;
    int top;

    WARPLINE_PORTABLE void locate(float x, float y, int& across, int& down) const {
      // Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits.
      constexpr float kRounder = 0x1.8p23F;
      const Vector3<float> to = local * Vector3<float>{x, y, 1};
      const float per_w = reciprocal(to.z);
      across = with_same_bits<int>(to.x * per_w + kRounder) - with_same_bits<int>(kRounder);
      down = with_same_bits<int>(to.y * per_w + kRounder) - with_same_bits<int>(kRounder);
    }
  };

  WARPLINE_PORTABLE Tile tile_at(int x, int y) const {
    const Vector3<double> origin =
        map.back * Vector3<double>{static_cast<double>(x), static_cast<double>(y), 1};
    const double per_w = 1 / origin.z;
    const int left = static_cast<int>(origin.x * per_w);
    const int top = static_cast<int>(origin.y * per_w);
    const Vector3<double> w = {map.back.w.x * per_w, map.back.w.y * per_w, 1};
    const auto from = [&](const Vector3<double>& row, double at, double base) {
      return (Vector3<double>{row.x, row.y, at} * per_w - w * base) * static_cast<double>(kOne);
    };
    return {Matrix3<double>{from(map.back.u, origin.x, left), from(map.back.v, origin.y, top), w}.as<float>(),
            left, top};
  }

  /// Returns the pixel at a position from `Tile::locate`, with its first channel in the lowest byte.
  template <int kChannels>
  WARPLINE_PORTABLE std::uint32_t sample(const std::uint8_t* picture, const Tile& tile, int across,
                                         int down) const {
    const int x = tile.left + (across >> kFractionBits);
    const int y = tile.top + (down >> kFractionBits);
    const int right = across & (kOne - 1);
    const int below = down & (kOne - 1);
    const int weights[4] = {(kOne - right) * (kOne - below), right * (kOne - below), (kOne - right) * below,
                            right * below};
    const int pitch = width * kChannels;
    int sums[kChannels];
    for (int& sum : sums) sum = kOne * kOne / 2;
    if (static_cast<unsigned>(x) < static_cast<unsigned>(width - 1) &&
        static_cast<unsigned>(y) < static_cast<unsigned>(height - 1)) {
      const std::uint8_t* upper = picture + std::int64_t{y} * pitch + x * kChannels;
      const std::uint8_t* lower = upper + pitch;
      for (int c = 0; c < kChannels; ++c)
        sums[c] += upper[c] * weights[0] + upper[kChannels + c] * weights[1] + lower[c] * weights[2] +
                   lower[kChannels + c] * weights[3];
    } else {
      for (int tap = 0; tap < 4; ++tap) {
        const int column = lesser(greater(x + tap % 2, 0), width - 1);
        const int row = lesser(greater(y + tap / 2, 0), height - 1);
        const bool is_background = has_background && (column != x + tap % 2 || row != y + tap / 2);
        const std::uint8_t* pixel = picture + std::int64_t{row} * pitch + column * kChannels;
        for (int c = 0; c < kChannels; ++c)
          sums[c] += (is_background ? background[c] : pixel[c]) * weights[tap];
      }
    }
    std::uint32_t packed = 0;
    for (int c = 0; c < kChannels; ++c)
      packed |= static_cast<std::uint32_t>(sums[c]) >> (2 * kFractionBits) << (8 * c);
    return packed;
  }
};

}  // namespace warpline::math
