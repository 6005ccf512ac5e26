#pragma once

#include <span>

#include "kernels/math/convert.h"

// Changes that decoders make to the samples of a picture, in place.

namespace warpline {

/// Stretches values of `bits` over all of T, which is u8 or u16.
template <typename T>
void fill_range(std::span<T> samples, unsigned bits) {
  const std::uint32_t top = (1U << bits) - 1;
  if (top == math::kFullScale<T>) return;
  for (T& sample : samples) sample = (sample * std::uint32_t{math::kFullScale<T>} + top / 2) / top;
}

/// Replaces each sample but alpha with `change(sample, the pixel's last sample)`.
template <typename T, typename Change>
void change_colors(std::span<T> samples, int channels, Change change) {
  const int colors = channels % 2 == 0 ? channels - 1 : channels;
  for (std::size_t at = 0; at < samples.size(); at += channels) {
    for (int c = 0; c < colors; ++c) samples[at + c] = change(samples[at + c], samples[at + channels - 1]);
  }
}

}  // namespace warpline
