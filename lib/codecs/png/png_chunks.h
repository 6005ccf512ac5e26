#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"

namespace warpline {

/// The chunks of a PNG file, found without reading their content. libpng is given only those that make up the
/// pixels: it would inflate every text, and would drop a profile or a transparency that it finds out of
/// order.
class PngChunks {
 public:
  /// The most bytes of a profile, or of XMP, once inflated.
  static constexpr std::size_t kMostInflatedBytes = 32 * kMiB;

  /// `file` must outlive this. Throws InputError.
  explicit PngChunks(ByteView file);

  /// The content of the first chunk of that type, if there is one. Its checksum is not looked at.
  std::optional<ByteView> find(std::string_view type) const;
  /// The same, but it fails the input if that chunk's checksum is wrong.
  std::optional<ByteView> find_sound(std::string_view type) const;
  /// The IDAT chunks, whole, as runs of neighbours.
  const std::vector<ByteView>& pixel_runs() const { return pixels_; }
  /// The parts of a PNG that has the same pixels and nothing else.
  std::vector<ByteView> pixel_stream(bool has_palette) const;
  /// How many bytes follow the end marker; unset if there is none.
  std::optional<std::size_t> trailer_bytes() const { return trailer_bytes_; }
  /// Returns the warning for a file that lacks the end marker, or has bytes after it.
  std::optional<std::string> end_warning() const;

  /// These two are empty if the file has none, and unset if it cannot be inflated.
  std::optional<Bytes> profile() const;
  std::optional<Bytes> xmp() const;

 private:
  ByteView file_;
  /// The first chunk of each type, with its length, type and checksum.
  std::map<std::string_view, ByteView> firsts_;
  std::vector<ByteView> pixels_;
  ByteView xmp_;
  std::optional<std::size_t> trailer_bytes_;
};

}  // namespace warpline
