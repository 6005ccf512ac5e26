#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "core/buffer.h"
#include "core/error.h"

namespace warpline {

struct Palette {
  using Entry = std::array<std::uint8_t, 4>;

  static constexpr std::size_t kMostEntries = 256;

  /// Each entry is red, green, blue and alpha.
  std::vector<Entry> entries;

  /// Returns 4 if an entry is transparent, 1 for the palettes that Pillow takes as gray (a ramp, or black and
  /// white), and 3 for any other.
  int channels() const {
    if (std::ranges::any_of(entries, [](const Entry& entry) { return entry[3] != 255; })) return 4;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto level = static_cast<std::uint8_t>(entries.size() == 2 ? 255 * i : i);
      if (entries[i] != Entry{level, level, level, 255}) return 3;
    }
    return 1;
  }

  bool has_transparency() const { return channels() == 4; }

  /// Returns the greatest index. Unlike `std::ranges::max`, this loop is compiled to vectors.
  static std::size_t last_index(ByteView indices) {
    std::uint8_t last = 0;
    for (const std::uint8_t index : indices) last = std::max(last, index);
    return last;
  }

  /// Returns the palette, with black entries added if some of the indices lie beyond it.
  static std::shared_ptr<const Palette> covering(std::shared_ptr<const Palette> palette, ByteView indices) {
    const std::size_t count = last_index(indices) + 1;
    if (count <= palette->entries.size()) return palette;
    auto longer = std::make_shared<Palette>(*palette);
    longer->entries.resize(count, {0, 0, 0, 255});
    return longer;
  }

  /// Fails the input if an index lies beyond the palette.
  void check(ByteView indices) const {
    if (const std::size_t last = last_index(indices); last >= entries.size())
      fail(ErrorCode::damaged, "a pixel has colour {} of a palette of {}", last, entries.size());
  }

  /// Writes the first `count` samples of each index's entry.
  void expand(ByteView indices, int count, std::uint8_t* pixels) const {
    check(indices);
    // A whole entry is one store, and the next pixels overwrite what is too much. The last few have no room.
    const std::size_t whole = indices.size() - std::min(indices.size(), sizeof(Entry));
    const Entry* const table = entries.data();
    for (const std::uint8_t index : indices.first(whole))
      std::memcpy(std::exchange(pixels, pixels + count), &table[index], sizeof(Entry));
    for (const std::uint8_t index : indices.subspan(whole))
      pixels = std::copy_n(table[index].begin(), count, pixels);
  }
};

}  // namespace warpline
