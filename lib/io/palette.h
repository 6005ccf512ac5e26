#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/buffer.h"
#include "core/error.h"

namespace warpline {

struct Palette {
  using Entry = std::array<std::uint8_t, 4>;

  /// RGBA.
  std::vector<Entry> entries;

  /// 4 if an entry is transparent; 1 for the palettes that Pillow takes as gray, a ramp or black and white;
  /// else 3.
  int channels() const {
    if (std::ranges::any_of(entries, [](const Entry& entry) { return entry[3] != 255; })) return 4;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto level = static_cast<std::uint8_t>(entries.size() == 2 ? 255 * i : i);
      if (entries[i] != Entry{level, level, level, 255}) return 3;
    }
    return 1;
  }

  /// Writes `channels()` samples for each index. An index beyond the palette fails the input.
  void expand(ByteView indices, std::uint8_t* pixels) const {
    const int count = channels();
    for (const std::uint8_t index : indices) {
      if (index >= entries.size())
        fail(ErrorCode::damaged, "a pixel has colour {} of a palette of {}", index, entries.size());
      pixels = std::copy_n(entries[index].begin(), count, pixels);
    }
  }
};

}  // namespace warpline
