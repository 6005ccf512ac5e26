#pragma once

#include <span>

#include "core/layout.h"
#include "kernels/convert/convert.h"

// Changes that decoders make to the samples of a picture, in place.

namespace warpline {

/// Stretches values of `bits` over all of T, which is u8 or u16.
template <typename T>
void fill_range(std::span<T> samples, unsigned bits) {
  const std::uint32_t top = (1U << bits) - 1;
  if (top == math::kFullScale<T>) return;
  for (T& sample : samples) sample = (sample * std::uint32_t{math::kFullScale<T>} + top / 2) / top;
}

/// Replaces each of a pixel's first `colors` samples with `change(sample, the pixel's last sample)`.
template <typename T, typename Change>
void change_colors(std::span<T> samples, int channels, int colors, Change change) {
  for (std::size_t at = 0; at < samples.size(); at += channels) {
    for (int c = 0; c < colors; ++c) samples[at + c] = change(samples[at + c], samples[at + channels - 1]);
  }
}

/// Calls `visit` with the samples of a picture of u8, u16, f32 or f64.
template <typename Visitor>
void visit_samples(const Layout& layout, std::uint8_t* pixels, Visitor visit) {
  math::visit_sample_type(layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    visit(std::span(reinterpret_cast<T*>(pixels), layout.bytes() / sizeof(T)));
  });
}

/// Divides the colours by the last channel. `layout` may have five channels.
inline void undo_premultiplying(const Layout& layout, std::uint8_t* pixels) {
  const auto channels = static_cast<int>(layout.shape.back());
  visit_samples(layout, pixels, [&]<typename T>(std::span<T> samples) {
    change_colors(samples, channels, channels - 1, math::unpremultiplied<T>);
  });
}

/// From video's range, which is 16 to 235 in 8 bits, to all of u8 or u16. The samples had `bits`, and have
/// been stretched to their type. Alpha stays.
inline void widen_range(const Layout& layout, std::uint8_t* pixels, unsigned bits = 0) {
  const int channels = pictures_of(layout).channels;
  visit_samples(layout, pixels, [&]<typename T>(std::span<T> samples) {
    const double top = sizeof(T) == 1 ? 255 : 65535;
    const double levels = std::ldexp(1, static_cast<int>(bits > 0 ? bits : 8 * sizeof(T)));
    const double step = levels / 256 * top / (levels - 1);
    change_colors(samples, channels, channels < 3 ? 1 : 3,
                  [=](T value, T) { return math::to_sample<T>((value / step - 16) / 219 * top); });
  });
}

}  // namespace warpline
