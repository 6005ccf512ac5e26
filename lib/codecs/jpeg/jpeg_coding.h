#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpline {

/// What the headers of a plain JPEG say of its one scan: 8-bit gray or YCbCr, sequential and Huffman-coded,
/// with chroma at the luma's resolution or half of it. Its size and channels are those of its `Layout`.
struct JpegCoding {
  /// A valid code, in which no word is all ones.
  struct Huffman {
    /// The number of code words of each length from 1 to 16 bits.
    std::array<std::uint8_t, 16> counts{};
    std::array<std::uint8_t, 256> symbols{};

    bool operator==(const Huffman&) const = default;
  };

  struct Component {
    /// The component's blocks in each MCU, which are 1 or 2 each way.
    int across = 1;
    int down = 1;
    /// The quantiser's steps, row by row. None is 0.
    std::array<std::uint16_t, 64> steps{};
    Huffman dc;
    Huffman ac;
  };

  /// Gray leaves the last two as they are made.
  std::array<Component, 3> components;
  /// The MCUs between restart markers, or 0 if there are no markers.
  int restart_interval = 0;
  /// Where the coded data starts in the file.
  std::size_t scan_offset = 0;
};

}  // namespace warpline
