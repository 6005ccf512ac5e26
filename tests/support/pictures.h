#pragma once

#include <algorithm>
#include <array>
#include <random>

#include "core/buffer.h"
#include "core/layout.h"
#include "kernels/common/sample.h"
#include "warpline/resize.h"

namespace warpline::test {

using Random = std::mt19937;

inline int between(Random& random, int least, int most) {
  return least + static_cast<int>(random() % (most - least + 1));
}

template <typename T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

inline Filter any_filter(Random& random) {
  return static_cast<Filter>(between(random, 0, static_cast<int>(Filter::nearest)));
}

/// Noise with many extremes, so that filters overshoot and clamp.
inline Payload noise(Random& random, const Layout& layout) {
  Payload payload{layout, heap().allocate(layout.bytes())};
  std::generate_n(payload.data.data(), layout.bytes(), [&] {
    const auto bits = random();
    return static_cast<std::uint8_t>(bits % 4 == 0 ? 0 : bits % 4 == 1 ? 255 : bits >> 8U);
  });
  const auto fill_floats = [&](auto* values) {
    std::generate_n(values, layout.bytes() / sizeof(*values),
                    [&] { return between(random, -1000, 30000) / 97.0; });
  };
  if (real_type_of(layout.type) == ElementType::f32) fill_floats(payload.data.as<float>());
  if (real_type_of(layout.type) == ElementType::f64) fill_floats(payload.data.as<double>());
  return payload;
}

/// Cut short, with bytes dropped, or with bits flipped.
inline Bytes damaged(Random& random, Bytes file) {
  const auto place = [&] { return between(random, 2, static_cast<int>(file.size()) - 1); };
  const int kind = between(random, 0, 5);
  if (kind == 0) file.resize(place());
  if (kind == 1) file.erase(file.begin() + place());
  for (int flips = kind < 2 ? 0 : one_of(random, {1, 1, 1, 2, 8}); flips > 0; --flips) {
    const int at = place();
    file[at] ^= 1U << between(random, 0, 7);
  }
  return file;
}

inline bool same_bytes(const Payload& a, const Payload& b) {
  return a.layout == b.layout && std::ranges::equal(a.data.view(), b.data.view());
}

/// Pillow's two passes over one 8-bit picture, written straight from their definition.
template <typename Weights>
Bytes plainly_resampled(const Payload& input, const Weights& across, const Weights& down) {
  const Pictures from = pictures_of(input.layout);
  const auto filter = [](const auto& axis, int output, const std::uint8_t* line, std::int64_t stride) {
    std::int64_t sum = 1 << 21;
    for (int tap = 0; tap < axis.windows[output].count; ++tap) {
      sum += std::int64_t{line[(axis.windows[output].first + tap) * stride]} *
             axis.template weights_of<std::int32_t>(output)[tap];
    }
    return static_cast<std::uint8_t>(std::clamp<std::int64_t>(sum >> 22, 0, 255));
  };
  const int row = across.axis().outputs * from.channels;
  Bytes narrow;
  for (std::int64_t y = 0; y < from.height; ++y) {
    const std::uint8_t* line = input.data.data() + y * from.width * from.channels;
    for (int i = 0; i < row; ++i)
      narrow.push_back(filter(across.axis(), i / from.channels, line + i % from.channels, from.channels));
  }
  Bytes result;
  for (int y = 0; y < down.axis().outputs; ++y) {
    for (int i = 0; i < row; ++i) result.push_back(filter(down.axis(), y, &narrow[i], row));
  }
  return result;
}

}  // namespace warpline::test
