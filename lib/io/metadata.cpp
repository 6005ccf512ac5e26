#include "io/metadata.h"

#include "io/byte_order.h"

namespace warpline {

using namespace std::string_view_literals;

int exif_orientation(ByteView exif) {
  constexpr std::uint32_t kOrientationTag = 0x0112;
  constexpr std::uint32_t kLongType = 4;
  constexpr std::size_t kEntryBytes = 12;
  if (as_text(exif).starts_with("Exif\0\0"sv)) exif = exif.subspan(6);
  const bool big = as_text(exif).starts_with("MM");
  if (!big && !as_text(exif).starts_with("II")) return 1;
  const auto number = [&](std::size_t offset, std::size_t width) {
    return read_number(exif, offset, width, big ? std::endian::big : std::endian::little).value_or(0);
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t index = 0; index < number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * kEntryBytes;
    if (number(entry, 2) != kOrientationTag) continue;
    const std::uint32_t value = number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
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
