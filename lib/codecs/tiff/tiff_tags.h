#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "core/buffer.h"
#include "io/input_file.h"

// Directories of tags in the layout of TIFF 6.0, which EXIF shares.

namespace warpline {

/// A TIFF file or an EXIF block. Whatever lies outside it reads as 0, and so does all of a block that does
/// not start as a TIFF does.
struct TiffBlock {
  static constexpr std::size_t kEntryBytes = 12;

  ByteView bytes;
  /// If it is set, the block is this file, and `bytes` are only its first eight.
  const InputFile* file = nullptr;

  std::size_t size() const { return file != nullptr ? file->size() : bytes.size(); }
  /// Returns a copy of a stretch, which must lie within the block.
  Bytes copy(std::size_t offset, std::size_t count) const;
  std::endian order() const;
  std::uint32_t number(std::size_t offset, std::size_t width) const;
  std::size_t first_directory() const { return number(4, 4); }
  /// Where the offset of the following directory is stored.
  std::size_t link_after(std::size_t directory) const;

  struct Field {
    std::size_t offset;
    std::size_t width;
  };

  /// Where a tag's number, or the offset of its data, is stored. That lies within the block.
  std::optional<Field> field_of(std::size_t directory, std::uint32_t tag) const;
  std::uint32_t value_of(std::size_t directory, std::uint32_t tag) const;
};

inline constexpr std::uint32_t kExifDirectoryTag = 0x8769;
inline constexpr std::uint32_t kGpsDirectoryTag = 0x8825;
inline constexpr std::uint32_t kInteroperabilityTag = 0xA005;

struct TiffEntry;
using TiffDirectory = std::map<std::uint32_t, TiffEntry>;

struct TiffEntry {
  static constexpr std::uint32_t kShort = 3;
  static constexpr std::uint32_t kLong = 4;
  /// Only a BigTIFF has this type.
  static constexpr std::uint32_t kLong8 = 16;

  std::uint32_t type = 0;
  std::uint32_t count = 0;
  /// Little-endian.
  Bytes values;
  /// This takes the place of a value in a tag that leads to the EXIF, GPS or interoperability directory.
  std::shared_ptr<TiffDirectory> directory;

  /// Returns the short or the long at `index`, or 0 if the entry has fewer.
  std::uint32_t number(std::size_t index) const;
};

using TagFilter = std::function<bool(std::uint32_t tag)>;

inline bool is_any_tag(std::uint32_t /*tag*/) {
  return true;
}

/// The wanted tags of the directory at `start`, with all of those below them. Broken entries are left out.
TiffDirectory read_directory(const TiffBlock& block, std::size_t start, const TagFilter& is_wanted);

inline TiffDirectory read_first_directory(const TiffBlock& block, const TagFilter& is_wanted) {
  return read_directory(block, block.first_directory(), is_wanted);
}

/// How a directory is laid out in a little-endian file.
struct DirectoryPlace {
  /// The offset in the file of the block that it is appended to, which is even.
  std::uint64_t origin = 0;
  bool is_big_tiff = false;
};

/// Appends `directory`, its values and the directories below it. Returns where in `block` it starts, and
/// where the offset of a following directory belongs, which is left 0.
std::pair<std::size_t, std::size_t> append_directory(Bytes& block, const TiffDirectory& directory,
                                                     DirectoryPlace place = {});

/// Appends `directory` to a little-endian block, or starts one, and makes it the first.
void set_first_directory(Bytes& block, const TiffDirectory& directory);

}  // namespace warpline
