#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "codecs/codec.h"

namespace warpline {

/// What a writable format holds.
struct FormatFacts {
  Format format;
  /// The name is also the format's extension.
  std::string_view name;
  /// Null for `.npy`, whose data is written as it is.
  Encoder encode;
  bool holds_alpha;
  bool holds_gray;
  bool holds_gray_alpha;
  bool holds_16_bits;
  bool holds_floats;
  bool holds_profile;
  /// Channels that are neither colour nor alpha.
  bool holds_bands;
  /// PQ and HLG. Such a format takes them in 16 bits, even if it takes no other pictures so.
  bool names_hdr;
  enum class Palettes { none, opaque, any } palettes;
  /// The most bytes of EXIF, and of XMP, each with its prefix.
  std::size_t metadata_room;
  std::int64_t longest_side;
  /// These are null unless one file can hold an animation, or pages.
  SequenceOpener open_animation = nullptr;
  SequenceOpener open_pages = nullptr;
};

const FormatFacts& facts_of(Format format);
std::span<const FormatFacts> writable_formats();

/// About the most memory that encoding such a picture takes, the file included.
std::size_t encoding_bytes(Format format, const Layout& picture, const EncodeOptions& options);

/// Offers to encode such a picture on a device, to the same bytes as on the host. The result is null if the
/// format cannot do that with these options. The choice does not depend on their profile or metadata.
std::shared_ptr<const EncodeAction> encode_action(Format format, const Layout& picture,
                                                  const EncodeOptions& options);
/// Makes the file of a program's result: of its pixels, or if it is `encoded`, of what a device made of them.
/// The format must have an encoder.
Bytes encode_result(Format format, const Payload& result, const EncodeOptions& options);

// Extensions are given without the dot, in any case.

/// Whether a walk takes files with this extension.
bool is_input_extension(std::string_view extension);
/// Whether it names a format that numeric results are written in.
bool is_numbers_extension(std::string_view extension);
/// Whether a walk for tables of matches takes it.
bool is_table_extension(std::string_view extension);
/// Whether such files are usually about as large as their pixels.
bool is_uncompressed_extension(std::string_view extension);
bool may_hold_floats(std::string_view extension);
/// Whether the extension is that of any image or array format, read here or not.
bool is_data_extension(std::string_view extension);
/// Whether it is that of any other well-known type of file, which no one would give a folder.
bool is_document_extension(std::string_view extension);
/// The writable format that the extension names.
std::optional<Format> format_named_by(std::string_view extension);
/// The format for an input with this extension, when none is asked for.
Format default_format_for(std::string_view extension);

}  // namespace warpline
