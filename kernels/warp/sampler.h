#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/common/kept.h"
#include "kernels/common/sample.h"
#include "kernels/warp/filters.h"

// Reads a picture between its pixels, for any coordinate map. Where the map shrinks, the filter is stretched
// along the directions in which it does, and nowhere else: so with no shrinking it is the plain filter, and
// with shrinking along the axes it is that of `resize`.

namespace warpline::math {

/// `kRadius` is what `Sampling::visit_radius` gives. There are at most `kMostLayers` layers.
template <typename T, int kChannels, int kRadius, int kMostLayers = 1>
class Sampler {
 public:
  WARPLINE_PORTABLE Sampler(const Sampling& sampling, const Layers& layers) : s_(sampling), layers_(layers) {}

  /// Writes a pixel `out` samples into each destination. Without `antialias`, only the footprint's position
  /// counts.
  WARPLINE_PORTABLE void sample(const Footprint& at, std::int64_t out) const {
    if constexpr (kRadius == 0) {
      sample_nearest(std::rint(at.x), std::rint(at.y), out);
    } else {
      if constexpr (std::is_same_v<Real, float>) {
        if (sample_inside(at, out)) return;
      }
      sample_anywhere(s_.antialias ? at : Footprint{at.x, at.y, 0, 0, 0}, out);
    }
  }

 private:
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Scale = LoadedScale<T>;
  using Border = Sampling::Border;

  // A NaN in one layer would send all the others down a path that rounds differently.
  static_assert(kMostLayers == 1 || std::is_integral_v<T>);

  static constexpr int kAlpha = kChannels - 1;
  static constexpr double kFar = 1 << 30;
  /// A pixel has at most this many taps along each axis. Beyond that, taps are skipped evenly, which bounds
  /// the time for a pixel.
  static constexpr int kMostTaps = 256;

  struct Position {
    int whole;
    Real fraction;
  };

  /// Colours are weighted by their alpha.
  struct Sum {
    Real values[kMostLayers][kChannels];
    Real weight;
  };

  WARPLINE_PORTABLE bool has_alpha() const { return kChannels % 2 == 0 && s_.has_alpha; }

  template <typename Work>
  WARPLINE_PORTABLE void for_each_layer(Work&& work) const {
    WARPLINE_UNROLL
    for (int layer = 0; layer < kMostLayers; ++layer) {
      if (layer > 0 && layer >= layers_.count) break;
      work(layer);
    }
  }

  WARPLINE_PORTABLE const T* source(int layer) const {
    return static_cast<const T*>(in_global_memory(layers_.sources[layer]));
  }

  WARPLINE_PORTABLE T* destination(int layer) const {
    return static_cast<T*>(in_global_memory(layers_.destinations[layer]));
  }

  /// Handles most pixels of most warps, whose taps are few and meet no edge. Returns false for the others.
  WARPLINE_PORTABLE bool sample_inside(const Footprint& at, std::int64_t out) const {
    if (!(std::fabs(at.x) + std::fabs(at.y) < 0x1p28)) return false;
    // Adding this leaves a coordinate in the low bits, in fixed point with a float's 23 bits of fraction.
    constexpr double kFixer = 0x1.8p29;
    const auto split = [](double coordinate) {
      const auto whole_of = [](double fixed) {
        return static_cast<unsigned>(with_same_bits<std::uint64_t>(fixed) >> 23U);
      };
      const auto low = static_cast<unsigned>(with_same_bits<std::uint64_t>(coordinate + kFixer));
      return Position{static_cast<int>(whole_of(coordinate + kFixer) - whole_of(kFixer)),
                      with_same_bits<float>((low & 0x7FFFFFU) | with_same_bits<unsigned>(1.0F)) - 1};
    };
    const Position x = split(at.x);
    const Position y = split(at.y);
    if (!s_.antialias || !at.shrinks()) return blend_square(x, y, out);
    // Beyond this, floats would lose the lesser eigenvalue.
    constexpr double kMostTrace = 512;
    return at.xx + at.yy < kMostTrace && blend_box(x, y, Stretch<Real>::template of<Real>(at), out);
  }

  /// Returns false, and stores nothing, if a NaN may have come through a tap that has no weight.
  WARPLINE_PORTABLE bool store_if_finite(Real (&means)[kChannels], T* out) const {
    if constexpr (!std::is_integral_v<T>) {
      Real total = 0;
      for (const Real value : means) total += value;
      if (!std::isfinite(total)) return false;
    }
    store_means(means, out);
    return true;
  }

  WARPLINE_PORTABLE std::int64_t pixel_at(unsigned x, unsigned y) const {
    return static_cast<std::int64_t>(std::uint64_t{y} * static_cast<unsigned>(s_.width * kChannels) +
                                     x * kChannels);
  }

  /// Reads neighbouring pixels, with their colours weighted by their alpha.
  template <int kPixels>
  WARPLINE_PORTABLE void load(const T* first, Real (&values)[kPixels * kChannels]) const {
    load_samples(first, values);
    if (!has_alpha()) return;
    WARPLINE_UNROLL
    for (int i = 0; i < kPixels * kChannels; ++i) {
      if (i % kChannels != kAlpha)
        values[i] *= values[i - i % kChannels + kAlpha] * Scale::of_weight * Scale::of_sum;
    }
  }

  /// Takes the mean of the taps of the filter at its own width, if they are all inside.
  WARPLINE_PORTABLE bool blend_square(Position x, Position y, std::int64_t out) const {
    constexpr int kTaps = 2 * kRadius;
    const int left = x.whole + 1 - kRadius;
    const int top = y.whole + 1 - kRadius;
    if (!s_.holds(left, top, x.whole + kRadius, y.whole + kRadius)) return false;
    const PlainWeights<kRadius> across(x.fraction);
    const PlainWeights<kRadius> down(y.fraction);
    const unsigned pitch = s_.width * kChannels;
    const std::int64_t corner = pixel_at(left, top);
    int layer = 0;
    WARPLINE_NO_UNROLL
    do {
      const T* row = source(layer) + corner;
      Real means[kChannels] = {};
      WARPLINE_UNROLL
      for (int j = 0; j < kTaps; ++j, row += pitch) {
        Real values[kTaps * kChannels];
        load<kTaps>(row, values);
        WARPLINE_UNROLL
        for (int c = 0; c < kChannels; ++c) {
          Real blend = values[c] * (across.of_taps[0] * Scale::of_weight);
          WARPLINE_UNROLL
          for (int i = 1; i < kTaps; ++i)
            blend += values[i * kChannels + c] * (across.of_taps[i] * Scale::of_weight);
          means[c] += blend * (down.of_taps[j] * Scale::of_sum);
        }
      }
      if (!store_if_finite(means, destination(layer) + out)) return false;
    } while (kMostLayers > 1 && ++layer < layers_.count);
    return true;
  }

  /// Takes the mean of all the taps in the box around a stretched filter, if that is inside and the filter
  /// fills enough of it.
  WARPLINE_PORTABLE bool blend_box(Position x, Position y, const Stretch<Real>& stretch,
                                   std::int64_t out) const {
#ifdef __CUDA_ARCH__
    // Five taps cover a row of the tent for a reduction of up to 2.5. A tap beyond the box has no weight.
    constexpr int kAtOnce = sizeof(T) < 4 && kRadius == 1 ? 5 : 3;
#else
    constexpr int kAtOnce = 1;
#endif
    constexpr Real kMostWaste = 4;
    if (stretch.reach_across * stretch.reach_down * (stretch.xx * stretch.yy - stretch.xy * stretch.xy) >
        kMostWaste)
      return false;
    const auto floor_of = [](Real offset) { return static_cast<int>(offset + 128) - 128; };
    const int left = floor_of(x.fraction - kRadius * stretch.reach_across) + 1;
    const int right = floor_of(x.fraction + kRadius * stretch.reach_across);
    const int top = floor_of(y.fraction - kRadius * stretch.reach_down) + 1;
    const int bottom = floor_of(y.fraction + kRadius * stretch.reach_down);
    if (!s_.holds(x.whole + left, y.whole + top, x.whole + right, y.whole + bottom)) return false;
    const Real start = static_cast<Real>(left) - x.fraction;
    Real down = static_cast<Real>(top) - y.fraction;
    const unsigned pitch = s_.width * kChannels;
    std::int64_t row = pixel_at(x.whole + left, y.whole + top);
    Sum sum{};
    WARPLINE_NO_UNROLL
    for (int j = top; j <= bottom; ++j, down += 1, row += pitch) {
      Real first = stretch.xx * start + stretch.xy * down;
      Real second = stretch.xy * start + stretch.yy * down;
      std::int64_t pixels = row;
      int i = left;
      WARPLINE_NO_UNROLL
      do {
        Real weights[kAtOnce];
        WARPLINE_UNROLL
        for (int tap = 0; tap < kAtOnce; ++tap, first += stretch.xx, second += stretch.xy) {
          weights[tap] = weight_at<kRadius>(first) * Scale::of_weight * weight_at<kRadius>(second);
          sum.weight += weights[tap];
        }
        for_each_layer([&](int layer) {
          Real values[kAtOnce * kChannels];
          load<kAtOnce>(source(layer) + pixels, values);
          WARPLINE_UNROLL
          for (int at = 0; at < kAtOnce * kChannels; ++at)
            sum.values[layer][at % kChannels] += values[at] * weights[at / kChannels];
        });
        pixels += kAtOnce * kChannels;
      } while ((i += kAtOnce) <= right);
    }
    const Real share = reciprocal(sum.weight * (1 / Scale::of_weight)) * Scale::of_sum;
    bool is_done = true;
    for_each_layer([&](int layer) {
      for (Real& value : sum.values[layer]) value *= share;
      is_done = store_if_finite(sum.values[layer], destination(layer) + out);
    });
    return is_done;
  }

  WARPLINE_PORTABLE void sample_nearest(double x, double y, std::int64_t out) const {
    const bool is_inside = x >= 0 && x < s_.width && y >= 0 && y < s_.height;
    if (!is_inside && !(coverage_of({x, y, 0, 0, 0}) > 0)) return store_background(out);
    const std::int64_t pixel = is_inside
                                   ? row_at(static_cast<int>(y)) + static_cast<int>(x) * kChannels
                                   : row_at(position_down(y).whole) + column_at(position_across(x).whole);
    // All the loads are under way before the first store.
    T samples[kMostLayers][kChannels];
    for_each_layer([&](int layer) {
      for (int c = 0; c < kChannels; ++c) samples[layer][c] = source(layer)[pixel + c];
    });
    for_each_layer([&](int layer) {
      for (int c = 0; c < kChannels; ++c) destination(layer)[out + c] = samples[layer][c];
    });
  }

  WARPLINE_PORTABLE void sample_anywhere(const Footprint& at, std::int64_t out) const {
    const Real coverage = coverage_of(at);
    if (!(coverage > 0)) return store_background(out);
    const Position x = position_across(at.x);
    const Position y = position_down(at.y);
    Sum sum{};
    at.shrinks() ? add_taps(sum, x, y, Stretch<Real>::template of<double>(at)) : add_square(sum, x, y);
    store(sum, coverage, out);
  }

  /// Returns the part of the footprint that is inside, which is laid over the background. That equals
  /// bilinear taps on the background, and for wider filters it keeps the background from ringing into the
  /// picture.
  WARPLINE_PORTABLE Real coverage_of(const Footprint& at) const {
    if (!std::isfinite(at.x + at.y)) return 0;
    if (s_.border != Border::constant) return 1;
    const auto inside = [](double position, int length, double spread, bool has_first_edge) {
      const double squared = lesser(spread, kMostStretch * kMostStretch);
      const double per_width = spread > 1 ? inverse_root(squared) : 1;
      const double width = spread > 1 ? squared * per_width : 1;
      const double from = has_first_edge ? greater(position - width / 2, -0.5) : position - width / 2;
      return static_cast<Real>(greater(lesser(position + width / 2, length - 0.5) - from, 0.0) * per_width);
    };
    return inside(at.x, s_.width, at.xx, !s_.is_disc) *
           (s_.is_disc ? 1 : inside(at.y, s_.height, at.yy, true));
  }

  /// Brings a far coordinate near, to one that reads the same: by whole periods, or else by clamping.
  WARPLINE_PORTABLE static Position position_of(double coordinate, int length, int lengths_in_period) {
    if (std::fabs(coordinate) > kFar) {
      coordinate = lengths_in_period > 0
                       ? std::fmod(coordinate, static_cast<double>(length) * lengths_in_period)
                       : std::copysign(kFar, coordinate);
    }
    int whole = static_cast<int>(coordinate);
    if (whole > coordinate) --whole;
    return {whole, static_cast<Real>(coordinate - whole)};
  }

  WARPLINE_PORTABLE Position position_across(double x) const {
    return position_of(x, s_.width, s_.border == Border::reflect ? 2 : 0);
  }

  WARPLINE_PORTABLE Position position_down(double y) const {
    return position_of(y, s_.height, s_.is_disc || s_.border == Border::reflect ? 2 : 0);
  }

  WARPLINE_PORTABLE static int wrapped(int index, int period) {
    return (index % period + period) % period;
  }

  WARPLINE_PORTABLE int within(int index, int length) const {
    if (s_.border != Border::reflect) return index < 0 ? 0 : length - 1;
    index = wrapped(index, 2 * length);
    return index < length ? index : 2 * length - 1 - index;
  }

  WARPLINE_PORTABLE std::int64_t row_at(int y) const {
    if (y < 0 || y >= s_.height) y = s_.is_disc ? wrapped(y, s_.height) : within(y, s_.height);
    return std::int64_t{y} * s_.width * kChannels;
  }

  WARPLINE_PORTABLE int column_at(int x) const {
    return (x < 0 || x >= s_.width ? within(x, s_.width) : x) * kChannels;
  }

  template <typename Sample>
  WARPLINE_PORTABLE void add(Real (&sums)[kChannels], const Sample* pixel, Real weight) const {
    const Real on_color = has_alpha() ? weight * static_cast<Real>(pixel[kAlpha]) : weight;
    for (int c = 0; c < kChannels; ++c)
      sums[c] += static_cast<Real>(pixel[c]) * (c == kAlpha ? weight : on_color);
  }

  WARPLINE_PORTABLE void add_tap(Sum& sum, std::int64_t pixel, Real weight) const {
    // A NaN must not spread through a tap that has no weight.
    if (!std::is_integral_v<T> && weight == 0) return;
    for_each_layer([&](int layer) { add(sum.values[layer], source(layer) + pixel, weight); });
    sum.weight += weight;
  }

  /// Adds the taps of the filter at its own width, wherever they lie.
  WARPLINE_PORTABLE void add_square(Sum& sum, Position x, Position y) const {
    int columns[2 * kRadius];
    Real across[2 * kRadius];
    WARPLINE_UNROLL
    for (int i = 0; i < 2 * kRadius; ++i) {
      columns[i] = column_at(x.whole + i + 1 - kRadius);
      across[i] = weight_at<kRadius>(static_cast<Real>(i + 1 - kRadius) - x.fraction);
    }
    WARPLINE_NO_UNROLL
    for (int j = 1 - kRadius; j <= kRadius; ++j) {
      const std::int64_t row = row_at(y.whole + j);
      const Real down = weight_at<kRadius>(static_cast<Real>(j) - y.fraction);
      WARPLINE_UNROLL
      for (int i = 0; i < 2 * kRadius; ++i) add_tap(sum, row + columns[i], across[i] * down);
    }
  }

  /// Lists the whole numbers between two bounds, or every `step`th of them.
  struct Taps {
    int first;
    int last;
    int step = 1;

    WARPLINE_PORTABLE Taps(Real from, Real to) : first(static_cast<int>(from)), last(static_cast<int>(to)) {
      if (static_cast<Real>(first) < from) ++first;
      if (static_cast<Real>(last) > to) --last;
      if (last - first < kMostTaps) return;
      step = (last - first) / kMostTaps + 1;
      first += (last - first) % step / 2;
    }
  };

  WARPLINE_PORTABLE void add_taps(Sum& sum, Position x, Position y, const Stretch<Real>& stretch) const {
    // In each row the taps are where both arguments are within the radius.
    const bool is_tilted = std::fabs(stretch.xy) > Real{1e-12};
    const Real per_first = 1 / stretch.xx;
    const Real per_second = is_tilted ? 1 / stretch.xy : 0;
    const Taps rows(y.fraction - kRadius * stretch.reach_down, y.fraction + kRadius * stretch.reach_down);
    for (int j = rows.first; j <= rows.last; j += rows.step) {
      const Real first = stretch.xy * (static_cast<Real>(j) - y.fraction);
      const Real second = stretch.yy * (static_cast<Real>(j) - y.fraction);
      Real from = (-kRadius - first) * per_first;
      Real to = (kRadius - first) * per_first;
      if (is_tilted) {
        from = greater(from, -second * per_second - kRadius * std::fabs(per_second));
        to = lesser(to, -second * per_second + kRadius * std::fabs(per_second));
        if (from > to) continue;
      }
      const std::int64_t row = row_at(y.whole + j);
      const Taps columns(x.fraction + from, x.fraction + to);
      const Real untilted = is_tilted ? 0 : weight_at<kRadius>(second);
      WARPLINE_NO_UNROLL
      for (int i = columns.first; i <= columns.last; i += columns.step) {
        const Real offset = static_cast<Real>(i) - x.fraction;
        const Real weight = weight_at<kRadius>(first + stretch.xx * offset) *
                            (is_tilted ? weight_at<kRadius>(second + stretch.xy * offset) : untilted);
        add_tap(sum, row + column_at(x.whole + i), weight * static_cast<Real>(columns.step));
      }
    }
  }

  WARPLINE_PORTABLE void store_background(std::int64_t out) const {
    for_each_layer([&](int layer) {
      for (int c = 0; c < kChannels; ++c) destination(layer)[out + c] = static_cast<T>(s_.background[c]);
    });
  }

  WARPLINE_PORTABLE void store(Sum& sum, Real coverage, std::int64_t out) const {
    const Real per_weight = 1 / sum.weight;
    for_each_layer([&](int layer) {
      Real(&values)[kChannels] = sum.values[layer];
      if (coverage < 1 - Real{1e-6}) {
        for (Real& value : values) value *= coverage;
        add(values, s_.background, sum.weight * (1 - coverage));
      }
      for (Real& value : values) value *= per_weight;
      store_means(values, destination(layer) + out);
    });
  }

  WARPLINE_PORTABLE void store_means(Real (&means)[kChannels], T* out) const {
    if (has_alpha()) {
      const Real per_alpha = means[kAlpha] > 0 ? 1 / means[kAlpha] : 0;
      for (int c = 0; c < kAlpha; ++c) means[c] *= per_alpha;
    }
    for (int c = 0; c < kChannels; ++c) out[c] = to_sample<T>(means[c]);
  }

  const Sampling& s_;
  const Layers& layers_;
};

}  // namespace warpline::math
