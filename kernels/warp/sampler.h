#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/common/sample.h"
#include "kernels/polar/polar.h"

// Reads a picture between its pixels, for any coordinate map. Where the map shrinks, the filter is stretched
// along the directions in which it does, and nowhere else: so with no shrinking it is the plain filter, and
// with shrinking along the axes it is that of `resize`.

namespace warpline::math {

/// Tells where one output pixel lies in the source, and how far it spreads there.
struct Footprint {
  double x;
  double y;
  /// These are the entries of J J^T, for the Jacobian J of the source's coordinates by the output's.
  double xx;
  double xy;
  double yy;
};

struct Sampling {
  enum class Filter { nearest, bilinear, bicubic, lanczos };
  enum class Border { constant, replicate, reflect };

  ElementType type;
  int channels;
  int width;
  int height;
  bool has_alpha;
  Filter filter;
  bool antialias;
  Border border;
  /// If the source is an unwrapped disc, its rows go round, and its left edge, the centre, is no border.
  bool is_disc;
  /// The background is in the samples' own levels.
  double background[4];
};

template <typename T, int kChannels>
class Sampler {
 public:
  WARPLINE_PORTABLE Sampler(const Sampling& sampling, const T* picture) : s_(sampling), picture_(picture) {}

  WARPLINE_PORTABLE void sample(Footprint at, T* out) const {
    if (s_.filter == Filter::nearest) at = {std::rint(at.x), std::rint(at.y), 0, 0, 0};
    if (!s_.antialias) at.xx = at.xy = at.yy = 0;
    const bool shrinks = at.xx + at.yy > 2 || (1 - at.xx) * (1 - at.yy) < at.xy * at.xy;
    const bool has_four_taps = std::is_integral_v<T> && s_.filter == Filter::bilinear && !shrinks;
    if (has_four_taps && !has_alpha() && at.x >= 0 && at.x < s_.width - 1 && at.y >= 0 &&
        at.y < s_.height - 1)
      return blend_inside(at, out);
    sample_anywhere(at, shrinks, has_four_taps, out);
  }

 private:
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Filter = Sampling::Filter;
  using Border = Sampling::Border;

  static constexpr int kAlpha = kChannels - 1;
  static constexpr double kMostStretch = 1 << 14;
  /// A pixel has at most this many taps along each axis. Beyond that, taps are skipped evenly, which bounds
  /// the time for a pixel.
  static constexpr int kMostTaps = 256;

  struct Position {
    int whole;
    Real fraction;
  };

  /// Holds the symmetric matrix from a tap's offset to the filter's arguments, and how far down a unit
  /// reaches.
  struct Stretch {
    Real xx;
    Real xy;
    Real yy;
    Real reach;
  };

  /// Colours are weighted by their alpha.
  struct Sum {
    Real values[kChannels];
    Real weight;
  };

  WARPLINE_PORTABLE bool has_alpha() const { return kChannels % 2 == 0 && s_.has_alpha; }

  /// Handles most pixels of most warps, which have four taps of integers, with no edge and no alpha to mind.
  WARPLINE_PORTABLE void blend_inside(const Footprint& at, T* out) const {
    // Adding 2^23 pushes the fraction out, which rounds as `to_sample` does.
    constexpr Real kNoFraction = 0x1p23;
    const int x = static_cast<int>(at.x);
    const int y = static_cast<int>(at.y);
    const auto right = static_cast<Real>(at.x - x);
    const auto below = static_cast<Real>(at.y - y);
    const T* upper = picture_ + (std::int64_t{y} * s_.width + x) * kChannels;
    const T* lower = upper + s_.width * kChannels;
    const auto across = [&](const T* left) {
      return static_cast<Real>(left[0]) + right * static_cast<Real>(left[kChannels] - left[0]);
    };
    for (int c = 0; c < kChannels; ++c) {
      const Real top = across(upper + c);
      out[c] = static_cast<T>((top + below * (across(lower + c) - top) + kNoFraction) - kNoFraction);
    }
  }

  WARPLINE_PORTABLE void sample_anywhere(const Footprint& at, bool shrinks, bool has_four_taps,
                                         T* out) const {
    const Real coverage = coverage_of(at);
    if (!(coverage > 0)) {
      for (int c = 0; c < kChannels; ++c) out[c] = static_cast<T>(s_.background[c]);
      return;
    }
    const Position x = position_of(at.x, s_.width, s_.border == Border::reflect ? 2 : 0);
    const Position y = position_of(at.y, s_.height, s_.is_disc || s_.border == Border::reflect ? 2 : 0);
    if (s_.filter == Filter::nearest) {
      const T* pixel = row_at(y.whole) + column_at(x.whole);
      for (int c = 0; c < kChannels; ++c) out[c] = pixel[c];
      return;
    }
    Sum sum{};
    if (has_four_taps) {
      add_four(sum, x, y);
    } else {
      const Stretch stretch = shrinks ? stretch_of(at) : Stretch{1, 0, 1, 1};
      s_.filter == Filter::bilinear  ? add_taps<1>(sum, x, y, stretch)
      : s_.filter == Filter::bicubic ? add_taps<2>(sum, x, y, stretch)
                                     : add_taps<3>(sum, x, y, stretch);
    }
    store(sum, coverage, out);
  }

  /// Returns the part of the footprint that is inside, which is laid over the background. That equals
  /// bilinear taps on the background, and for wider filters it keeps the background from ringing into the
  /// picture.
  WARPLINE_PORTABLE Real coverage_of(const Footprint& at) const {
    if (!std::isfinite(at.x + at.y)) return 0;
    if (s_.border != Border::constant) return 1;
    const auto inside = [](double position, int length, double spread, bool has_first_edge) {
      const double width = spread > 1 ? std::sqrt(lesser(spread, kMostStretch * kMostStretch)) : 1;
      const double from = has_first_edge ? greater(position - width / 2, -0.5) : position - width / 2;
      return static_cast<Real>(greater(lesser(position + width / 2, length - 0.5) - from, 0.0) / width);
    };
    return inside(at.x, s_.width, at.xx, !s_.is_disc) *
           (s_.is_disc ? 1 : inside(at.y, s_.height, at.yy, true));
  }

  /// Brings a far coordinate near, to one that reads the same: by whole periods, or else by clamping.
  WARPLINE_PORTABLE static Position position_of(double coordinate, int length, int lengths_in_period) {
    constexpr double kFar = 1 << 30;
    if (std::fabs(coordinate) > kFar) {
      coordinate = lengths_in_period > 0
                       ? std::fmod(coordinate, static_cast<double>(length) * lengths_in_period)
                       : std::copysign(kFar, coordinate);
    }
    int whole = static_cast<int>(coordinate);
    if (whole > coordinate) --whole;
    return {whole, static_cast<Real>(coordinate - whole)};
  }

  WARPLINE_PORTABLE static int wrapped(int index, int period) { return (index % period + period) % period; }

  WARPLINE_PORTABLE int within(int index, int length) const {
    if (s_.border != Border::reflect) return index < 0 ? 0 : length - 1;
    index = wrapped(index, 2 * length);
    return index < length ? index : 2 * length - 1 - index;
  }

  WARPLINE_PORTABLE const T* row_at(int y) const {
    if (y < 0 || y >= s_.height) y = s_.is_disc ? wrapped(y, s_.height) : within(y, s_.height);
    return picture_ + std::int64_t{y} * s_.width * kChannels;
  }

  WARPLINE_PORTABLE int column_at(int x) const {
    return (x < 0 || x >= s_.width ? within(x, s_.width) : x) * kChannels;
  }

  /// Returns the inverse square root of J J^T, once its eigenvalues have been raised to 1.
  WARPLINE_PORTABLE static Stretch stretch_of(const Footprint& at) {
    const double mean = (at.xx + at.yy) / 2;
    const double half_difference = (at.xx - at.yy) / 2;
    const double spread = std::sqrt(half_difference * half_difference + at.xy * at.xy);
    const auto inverse_root = [](double eigenvalue) {
      return 1 / std::sqrt(eigenvalue < kMostStretch * kMostStretch ? greater(eigenvalue, 1.0)
                                                                    : kMostStretch * kMostStretch);
    };
    const double along = inverse_root(mean + spread);
    const double across = inverse_root(mean - spread);
    const bool has_direction = along != across;
    const double slope = has_direction ? (along - across) / (2 * spread) : 0;
    const double tilt = has_direction ? slope * half_difference : 0;
    const double xy = has_direction ? slope * at.xy : 0;
    const double xx = (along + across) / 2 + tilt;
    return {static_cast<Real>(xx), static_cast<Real>(xy), static_cast<Real>((along + across) / 2 - tilt),
            static_cast<Real>((xx + std::fabs(xy)) / (along * across))};
  }

  /// Evaluates the filter of this radius: the tent, Keys' cubic with a = -0.5, or Lanczos.
  template <int kRadius>
  WARPLINE_PORTABLE static Real weight_at(Real offset) {
    const Real x = std::fabs(offset);
    if (x >= kRadius) return 0;
    if constexpr (kRadius == 1) {
      return 1 - x;
    } else if constexpr (kRadius == 2) {
      return x < 1 ? polynomial(x, 1, 0, -2.5, 1.5) : polynomial(x, 2, -4, 2.5, -0.5);
    } else {
      // The zeros are taken out as factors, so that they are exact, and the rest is a Chebyshev fit.
      const Real s = x * x;
      const Real outer = 1 - s * static_cast<Real>(1.0 / 9);
      return (1 - s) * (1 - s / 4) * outer * outer *
             polynomial(s, 1, -0.3554822957, 0.05893687147, -0.006100523667, 0.0004450236763, -2.445891673e-5,
                        1.051799312e-6, -3.547582079e-8, 8.684493332e-10, -1.152073918e-11);
    }
  }

  template <typename Sample>
  WARPLINE_PORTABLE void add(Sum& sum, const Sample* pixel, Real weight) const {
    const Real on_color = has_alpha() ? weight * static_cast<Real>(pixel[kAlpha]) : weight;
    for (int c = 0; c < kChannels; ++c)
      sum.values[c] += static_cast<Real>(pixel[c]) * (c == kAlpha ? weight : on_color);
    sum.weight += weight;
  }

  WARPLINE_PORTABLE void add_four(Sum& sum, Position x, Position y) const {
    const int left = column_at(x.whole);
    const int right = column_at(x.whole + 1);
    for (int down = 0; down < 2; ++down) {
      const T* row = row_at(y.whole + down);
      const Real weight = down == 0 ? 1 - y.fraction : y.fraction;
      add(sum, row + left, weight * (1 - x.fraction));
      add(sum, row + right, weight * x.fraction);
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

  template <int kRadius>
  WARPLINE_PORTABLE void add_taps(Sum& sum, Position x, Position y, const Stretch& stretch) const {
    // In each row the taps are where both arguments are within the radius.
    const bool is_tilted = std::fabs(stretch.xy) > Real{1e-12};
    const Real per_first = 1 / stretch.xx;
    const Real per_second = is_tilted ? 1 / stretch.xy : 0;
    const Taps rows(y.fraction - kRadius * stretch.reach, y.fraction + kRadius * stretch.reach);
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
      const T* row = row_at(y.whole + j);
      const Taps columns(x.fraction + from, x.fraction + to);
      const Real untilted = is_tilted ? 0 : weight_at<kRadius>(second);
      for (int i = columns.first; i <= columns.last; i += columns.step) {
        const Real offset = static_cast<Real>(i) - x.fraction;
        const Real weight = weight_at<kRadius>(first + stretch.xx * offset) *
                            (is_tilted ? weight_at<kRadius>(second + stretch.xy * offset) : untilted);
        // A NaN must not spread through a tap that has no weight.
        if (std::is_integral_v<T> || weight != 0)
          add(sum, row + column_at(x.whole + i), weight * static_cast<Real>(columns.step));
      }
    }
  }

  WARPLINE_PORTABLE void store(Sum sum, Real coverage, T* out) const {
    if (coverage < 1 - Real{1e-6}) {
      for (Real& value : sum.values) value *= coverage;
      const Real outside = sum.weight * (1 - coverage);
      sum.weight -= outside;
      add(sum, s_.background, outside);
    }
    const Real per_weight = 1 / sum.weight;
    const Real per_color = !has_alpha() ? per_weight : sum.values[kAlpha] > 0 ? 1 / sum.values[kAlpha] : 0;
    for (int c = 0; c < kChannels; ++c)
      out[c] = to_sample<T>(sum.values[c] * (c == kAlpha ? per_weight : per_color));
  }

  const Sampling& s_;
  const T* picture_;
};

}  // namespace warpline::math
