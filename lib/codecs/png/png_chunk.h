#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "core/buffer.h"

namespace warpline {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

/// One chunk of a PNG file.
struct PngChunk {
  /// The whole chunk, with its length, type and checksum.
  ByteView whole;

  /// Removes the first chunk from `rest`, unless that does not start with a whole one.
  static std::optional<PngChunk> take(ByteView& rest);

  std::string_view type() const;
  ByteView content() const;
  /// Whether the checksum is right.
  bool is_sound() const;
  /// Fails the input if the checksum is wrong.
  ByteView sound_content() const;
};

/// Appends a chunk whose content is all the parts.
void append_chunk(Bytes& file, std::string_view type, std::initializer_list<ByteView> parts);

/// Each number in four bytes, as PNG stores it.
Bytes png_numbers(std::initializer_list<std::int64_t> numbers);

}  // namespace warpline
