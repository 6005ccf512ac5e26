#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/common/sample.h"
#include "kernels/convert/recolor.h"

namespace warpline::math {

/// Describes a change to each pixel on its own. The integer formulas are those of Pillow's `convert` and
/// `paste`.
struct Conversion {
  enum class Kind {
    retype,
    normalise,
    recolor,
    rechannel,
    premultiply,
    unpremultiply,
    to_linear,
    from_linear,
    /// This converts to floats, with NaN for each sample that is `nodata`.
    hide_nodata,
    /// This converts back from such floats, once they are filtered. Where one is NaN, or would become
    /// `nodata`, the result is that sample of the run's `fallback`, or else `nodata`.
    restore_nodata,
  };

  Kind kind = Kind::retype;
  ElementType from = ElementType::u8;
  ElementType to = ElementType::u8;
  int channels_in = 1;
  int channels_out = 1;
  /// `retype` gives (sample - offset) * scale. It treats each sample as a pixel, as the two kinds of nodata
  /// do.
  double scale = 1;
  double offset = 0;
  double nodata = 0;
  /// `rechannel` needs the level of white and opaque, and the colour under dropped alpha, in the samples' own
  /// levels.
  double white = 255;
  double background[3] = {};
  /// `normalise` gives (sample / white - mean) / deviation as f32 or f16, with each step rounded to f32.
  float mean[4] = {};
  float deviation[4] = {1, 1, 1, 1};
  /// This tells whether the last of 2 or 4 channels is alpha. rechannel blends by it, and the kinds for
  /// linear light only rescale it.
  bool alpha = false;
  /// For `to_linear` and `from_linear` this holds the linear value of each encoded level, in the wider type.
  /// For `recolor` it points to ColorTables. To `normalise` more than four channels it has all their means,
  /// and then their deviations.
  const void* table = nullptr;
};

/// The unsigned type of twice the width.
template <typename T>
using Wider = std::conditional_t<sizeof(T) == 1, std::uint16_t,
                                 std::conditional_t<sizeof(T) == 2, std::uint32_t, std::uint64_t>>;

template <typename T>
WARPLINE_PORTABLE T luma(T red, T green, T blue) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(red * 0.299 + green * 0.587 + blue * 0.114);
  } else {
    return static_cast<T>((red * 19595U + green * 38470U + blue * 7471U + 0x8000U) >> 16U);
  }
}

/// Returns Pillow's gray of a pixel, which takes no account of alpha.
template <int kChannels, typename T>
WARPLINE_PORTABLE T gray_of(const T* pixel) {
  if constexpr (kChannels >= 3) {
    return luma(pixel[0], pixel[1], pixel[2]);
  } else {
    return pixel[0];
  }
}

/// Returns `value` at opacity `alpha` over `under`. `opaque` matters to floats only.
template <typename T>
WARPLINE_PORTABLE T blend(T value, T under, T alpha, T opaque) {
  if constexpr (std::is_floating_point_v<T>) {
    return (value * alpha + under * (opaque - alpha)) / opaque;
  } else {
    constexpr Wider<T> kTop = kFullScale<T>;
    return static_cast<T>((Wider<T>{value} * alpha + Wider<T>{under} * (kTop - alpha) + kTop / 2) / kTop);
  }
}

template <typename T>
WARPLINE_PORTABLE T unpremultiplied(T value, T alpha) {
  if (alpha == 0) return value;
  if constexpr (std::is_floating_point_v<T>) {
    return value / alpha;
  } else {
    constexpr Wider<T> kTop = kFullScale<T>;
    return static_cast<T>(lesser<Wider<T>>(kTop * value / alpha, kTop));
  }
}

/// Returns the level whose entry in the rising `table` is nearest to `linear`.
template <typename T>
WARPLINE_PORTABLE T nearest_level(const Wider<T>* table, Wider<T> linear) {
  unsigned level = 0;
  for (unsigned step = kFullScale<T> / 2U + 1U; step > 0; step /= 2) {
    if (table[level + step] <= linear) level += step;
  }
  const bool next_is_nearer = level < kFullScale<T> && table[level + 1] - linear <= linear - table[level];
  return static_cast<T>(next_is_nearer ? level + 1 : level);
}

template <typename T, int kIn, int kOut>
WARPLINE_PORTABLE void rechannel(const T* in, T* out, const T* background, T opaque, bool has_alpha) {
  constexpr bool kColorIn = kIn >= 3;
  constexpr bool kDropsAlpha = kIn % 2 == 0 && kOut % 2 == 1;
  T color[3];
  for (int c = 0; c < 3; ++c) {
    color[c] = in[kColorIn ? c : 0];
    if (kDropsAlpha && has_alpha) color[c] = blend(color[c], background[c], in[kIn - 1], opaque);
  }
  if constexpr (kOut >= 3) {
    for (int c = 0; c < 3; ++c) out[c] = color[c];
  } else {
    out[0] = kColorIn || kDropsAlpha ? luma(color[0], color[1], color[2]) : color[0];
  }
  if constexpr (kOut % 2 == 0) out[kOut - 1] = kIn % 2 == 0 ? in[kIn - 1] : opaque;
}

/// A run is the pixels `first`, `first + stride`, ... below `end` of one dense array, and where they go.
struct PixelRun {
  const void* source;
  void* destination;
  std::int64_t first;
  std::int64_t end;
  std::int64_t stride;
  /// `restore_nodata` takes missing samples from this array, which is like the destination. It may be null.
  const void* fallback = nullptr;

  template <typename From, typename To, typename Function>
  WARPLINE_PORTABLE void for_each(int channels_in, int channels_out, Function convert_pixel) const {
    const From* __restrict__ in = static_cast<const From*>(source);
    To* __restrict__ out = static_cast<To*>(destination);
    const std::int64_t stop = end;
    const std::int64_t step = stride;
    for (std::int64_t i = first; i < stop; i += step)
      convert_pixel(in + i * channels_in, out + i * channels_out);
  }
};

WARPLINE_PORTABLE void retype_run(const Conversion& conversion, const PixelRun& run) {
  const double scale = conversion.scale;
  const double offset = conversion.offset;
  visit_real_type(conversion.from, [&](auto from) {
    visit_filtered_type(conversion.to, [&](auto to) {
      using From = typename decltype(from)::Type;
      using To = typename decltype(to)::Type;
      run.for_each<From, To>(1, 1, [=](const From* in, To* out) {
        *out = to_sample<To>((static_cast<double>(*in) - offset) * scale);
      });
    });
  });
}

template <typename From, int kChannels>
WARPLINE_PORTABLE void normalise_run(const Conversion& conversion, const PixelRun& run) {
  const auto white = static_cast<float>(conversion.white);
  float mean[kChannels];
  float deviation[kChannels];
  for (int c = 0; c < kChannels; ++c) {
    mean[c] = conversion.mean[c];
    deviation[c] = conversion.deviation[c];
  }
  const auto value = [&](const From* in, int c) {
    return (static_cast<float>(in[c]) / white - mean[c]) / deviation[c];
  };
  if (conversion.to == ElementType::f32) {
    run.for_each<From, float>(kChannels, kChannels, [&](const From* in, float* out) {
      for (int c = 0; c < kChannels; ++c) out[c] = value(in, c);
    });
  } else {
    run.for_each<From, Half>(kChannels, kChannels, [&](const From* in, Half* out) {
      for (int c = 0; c < kChannels; ++c) out[c] = Half::nearest(value(in, c));
    });
  }
}

template <typename From, typename To>
WARPLINE_PORTABLE void normalise_bands_run(const Conversion& conversion, const PixelRun& run) {
  const auto white = static_cast<float>(conversion.white);
  const auto* table = static_cast<const float*>(conversion.table);
  const int bands = conversion.channels_in;
  run.for_each<From, To>(bands, bands, [=](const From* in, To* out) {
    for (int c = 0; c < bands; ++c) {
      const float value = (static_cast<float>(in[c]) / white - table[c]) / table[bands + c];
      if constexpr (std::is_same_v<To, Half>) {
        out[c] = Half::nearest(value);
      } else {
        out[c] = value;
      }
    }
  });
}

template <int kChannels>
WARPLINE_PORTABLE void recolor_run(const Conversion& conversion, const PixelRun& run) {
  const auto* __restrict__ tables = static_cast<const ColorTables*>(conversion.table);
  run.for_each<std::uint8_t, std::uint8_t>(kChannels, kChannels,
                                           [=](const std::uint8_t* in, std::uint8_t* out) {
                                             tables->convert(in, out);
                                             if constexpr (kChannels == 4) out[3] = in[3];
                                           });
}

template <typename T>
WARPLINE_PORTABLE void rechannel_run(const Conversion& conversion, const PixelRun& run) {
  const T background[3] = {to_sample<T>(conversion.background[0]), to_sample<T>(conversion.background[1]),
                           to_sample<T>(conversion.background[2])};
  const T opaque = to_sample<T>(conversion.white);
  const bool has_alpha = conversion.alpha;
  visit_channels(conversion.channels_in, [&](auto from) {
    visit_channels(conversion.channels_out, [&](auto to) {
      using In = decltype(from);
      using Out = decltype(to);
      run.for_each<T, T>(In::kValue, Out::kValue, [&](const T* in, T* out) {
        rechannel<T, In::kValue, Out::kValue>(in, out, background, opaque, has_alpha);
      });
    });
  });
}

template <typename T, int kChannels>
WARPLINE_PORTABLE void alpha_run(bool premultiply, const PixelRun& run) {
  constexpr int kAlpha = kChannels - 1;
  if (premultiply) {
    run.for_each<T, T>(kChannels, kChannels, [](const T* in, T* out) {
      for (int c = 0; c < kAlpha; ++c) out[c] = blend<T>(in[c], 0, in[kAlpha], 1);
      out[kAlpha] = in[kAlpha];
    });
  } else {
    run.for_each<T, T>(kChannels, kChannels, [](const T* in, T* out) {
      for (int c = 0; c < kAlpha; ++c) out[c] = unpremultiplied(in[c], in[kAlpha]);
      out[kAlpha] = in[kAlpha];
    });
  }
}

template <typename T>
WARPLINE_PORTABLE void linear_run(const Conversion& conversion, const PixelRun& run) {
  using Linear = Wider<T>;
  constexpr std::uint64_t kRatio = kFullScale<Linear> / kFullScale<T>;
  const auto* table = static_cast<const Linear*>(conversion.table);
  const int channels = conversion.channels_in;
  const int colors = conversion.alpha ? channels - 1 : channels;
  if (conversion.kind == Conversion::Kind::to_linear) {
    run.for_each<T, Linear>(channels, channels, [=](const T* in, Linear* out) {
      for (int c = 0; c < colors; ++c) out[c] = table[in[c]];
      if (colors < channels) out[colors] = static_cast<Linear>(in[colors] * kRatio);
    });
  } else {
    run.for_each<Linear, T>(channels, channels, [=](const Linear* in, T* out) {
      for (int c = 0; c < colors; ++c) out[c] = nearest_level<T>(table, in[c]);
      if (colors < channels) out[colors] = static_cast<T>((in[colors] + kRatio / 2) / kRatio);
    });
  }
}

template <typename T>
WARPLINE_PORTABLE void nodata_run(const Conversion& conversion, const PixelRun& run) {
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  const auto nodata = static_cast<Real>(conversion.nodata);
  if (conversion.kind == Conversion::Kind::hide_nodata) {
    return run.for_each<T, Real>(1, 1, [=](const T* in, Real* out) {
      *out = static_cast<Real>(*in) == nodata ? static_cast<Real>(NAN) : static_cast<Real>(*in);
    });
  }
  const auto* start = static_cast<const Real*>(run.source);
  const auto* fallback = static_cast<const T*>(run.fallback);
  run.for_each<Real, T>(1, 1, [=](const Real* in, T* out) {
    const T value = to_sample<T>(*in);
    const bool is_valid = !std::isnan(*in) && static_cast<Real>(value) != nodata;
    *out = is_valid ? value : fallback != nullptr ? fallback[in - start] : to_sample<T>(nodata);
  });
}

WARPLINE_PORTABLE void convert_run(const Conversion& conversion, const PixelRun& run) {
  using Kind = Conversion::Kind;
  switch (conversion.kind) {
    case Kind::retype:
      return retype_run(conversion, run);
    case Kind::normalise:
      return visit_sample_type(conversion.from, [&](auto type) {
        using T = typename decltype(type)::Type;
        if (conversion.table != nullptr) {
          return conversion.to == ElementType::f32 ? normalise_bands_run<T, float>(conversion, run)
                                                   : normalise_bands_run<T, Half>(conversion, run);
        }
        visit_channels(conversion.channels_in,
                       [&](auto channels) { normalise_run<T, decltype(channels)::kValue>(conversion, run); });
      });
    case Kind::recolor:
      return conversion.channels_in == 3 ? recolor_run<3>(conversion, run) : recolor_run<4>(conversion, run);
    case Kind::rechannel:
      return visit_sample_type(
          conversion.from, [&](auto type) { rechannel_run<typename decltype(type)::Type>(conversion, run); });
    case Kind::premultiply:
    case Kind::unpremultiply:
      return visit_filtered_type(conversion.from, [&](auto type) {
        using T = typename decltype(type)::Type;
        const bool premultiply = conversion.kind == Kind::premultiply;
        return conversion.channels_in == 2 ? alpha_run<T, 2>(premultiply, run)
                                           : alpha_run<T, 4>(premultiply, run);
      });
    case Kind::hide_nodata:
    case Kind::restore_nodata:
      return visit_sample_type(
          conversion.kind == Kind::hide_nodata ? conversion.from : conversion.to,
          [&](auto type) { nodata_run<typename decltype(type)::Type>(conversion, run); });
    case Kind::to_linear:
    case Kind::from_linear:
      const bool eight_bit = conversion.from == ElementType::u8 || conversion.to == ElementType::u8;
      return eight_bit ? linear_run<std::uint8_t>(conversion, run)
                       : linear_run<std::uint16_t>(conversion, run);
  }
}

}  // namespace warpline::math
