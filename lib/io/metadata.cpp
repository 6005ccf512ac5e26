#include "io/metadata.h"

#include "io/byte_order.h"

namespace warpline {

namespace {

using namespace std::string_view_literals;

/// A block in TIFF's layout. Whatever lies outside it reads as 0.
struct TiffBlock {
  ByteView bytes;

  std::uint32_t number(std::size_t offset, std::size_t width) const {
    const bool big = as_text(bytes).starts_with("MM");
    if (!big && !as_text(bytes).starts_with("II")) return 0;
    return read_number(bytes, offset, width, big ? std::endian::big : std::endian::little).value_or(0);
  }

  /// A tag's number, or the offset of its data, in the first directory.
  std::uint32_t value_of(std::uint32_t tag) const {
    constexpr std::uint32_t kShortType = 3;
    constexpr std::size_t kEntryBytes = 12;
    const std::size_t directory = number(4, 4);
    for (std::size_t index = 0; index < number(directory, 2); ++index) {
      const std::size_t entry = directory + 2 + index * kEntryBytes;
      if (number(entry, 2) == tag) return number(entry + 8, number(entry + 2, 2) == kShortType ? 2 : 4);
    }
    return 0;
  }
};

}  // namespace

int exif_orientation(ByteView exif) {
  constexpr std::uint32_t kOrientationTag = 0x0112;
  const std::uint32_t value =
      TiffBlock{exif.subspan(as_text(exif).starts_with("Exif\0\0"sv) ? 6 : 0)}.value_of(kOrientationTag);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

bool has_several_views(ByteView index) {
  constexpr std::uint32_t kCountTag = 0xB001;
  constexpr std::uint32_t kEntriesTag = 0xB002;
  constexpr std::size_t kEntryBytes = 16;
  constexpr std::uint32_t kMultiFrameClass = 2;
  const TiffBlock block{index};
  const std::uint32_t second_kind = block.number(block.value_of(kEntriesTag) + kEntryBytes, 4);
  return block.value_of(kCountTag) > 1 && (second_kind >> 16U & 0xFFU) == kMultiFrameClass;
}

bool profile_fits(ByteView profile, int channels) {
  constexpr std::size_t kColorSpaceOffset = 16;
  return profile.size() >= 128 &&
         as_text(profile).substr(kColorSpaceOffset, 4) == (channels < 3 ? "GRAY" : "RGB ");
}

bool is_srgb_profile(ByteView profile) {
  // The description is ASCII in version 2 profiles and UTF-16 in version 4.
  const std::string_view text = as_text(profile);
  return text.find("sRGB") != std::string_view::npos || text.find("\0s\0R\0G\0B"sv) != std::string_view::npos;
}

}  // namespace warpline
