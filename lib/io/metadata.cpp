#include "io/metadata.h"

#include <array>

#include "io/byte_order.h"
#include "io/tiff_tags.h"

namespace warpline {
namespace {

constexpr std::uint32_t kOrientationTag = 0x0112;

/// A tag that is absent stays so.
void set_value(Bytes& exif, std::size_t directory, std::uint32_t tag, std::uint64_t value) {
  const TiffBlock block{exif};
  const auto field = block.field_of(directory, tag);
  // A side that its field cannot hold is better unknown than wrong.
  if (field)
    write_number(exif, field->offset, field->width, block.order(),
                 field->width == 2 && value > UINT16_MAX ? 0 : value);
}

/// It is one digit, as an attribute or as an element.
void reset_xmp_orientation(Bytes& xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  const std::string_view text = as_text(xmp);
  for (std::size_t at = text.find(kName); at != std::string_view::npos; at = text.find(kName, at + 1)) {
    const std::size_t value = text.find_first_not_of("=\"'> \t\r\n", at + kName.size());
    if (value != std::string_view::npos && text[value] >= '2' && text[value] <= '8') xmp[value] = '1';
  }
}

}  // namespace

ByteView without_exif_prefix(ByteView exif) {
  while (as_text(exif).starts_with(kExifPrefix)) exif = exif.subspan(kExifPrefix.size());
  return exif;
}

int exif_orientation(ByteView exif) {
  const TiffBlock block{without_exif_prefix(exif)};
  const std::uint32_t value = block.value_of(block.first_directory(), kOrientationTag);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

void reset_orientation(Metadata& metadata) {
  set_value(metadata.exif, TiffBlock{metadata.exif}.first_directory(), kOrientationTag, 1);
  reset_xmp_orientation(metadata.xmp);
}

void describe_size(Bytes& exif, Size size) {
  const TiffBlock block{exif};
  const std::size_t first = block.first_directory();
  if (first == 0) return;
  const std::size_t details = block.value_of(first, kExifDirectoryTag);
  set_value(exif, first, 0x0100, size.width);
  set_value(exif, first, 0x0101, size.height);
  set_value(exif, details, 0xA002, size.width);
  set_value(exif, details, 0xA003, size.height);
  if (const std::size_t link = block.link_after(first); link + 4 <= exif.size())
    write_number(exif, link, 4, block.order(), 0);
}

bool is_descriptive_tag(std::uint32_t tag) {
  // Description, make, model, resolution (three), software, date, artist and copyright.
  constexpr auto kTags =
      std::to_array<std::uint32_t>({0x010E, 0x010F, 0x0110, 0x011A, 0x011B, 0x0128, 0x0131, 0x0132, 0x013B,
                                    0x8298, kOrientationTag, kExifDirectoryTag, kGpsDirectoryTag});
  return std::ranges::count(kTags, tag) > 0;
}

Bytes exif_of_tiff(ByteView file) {
  Bytes exif;
  if (const TiffDirectory tags = read_directory({file}, is_descriptive_tag); !tags.empty())
    set_first_directory(exif, tags);
  return exif;
}

bool has_several_views(ByteView index) {
  constexpr std::uint32_t kCountTag = 0xB001;
  constexpr std::uint32_t kEntriesTag = 0xB002;
  constexpr std::size_t kEntryBytes = 16;
  constexpr std::uint32_t kMultiFrameClass = 2;
  const TiffBlock block{index};
  const std::size_t directory = block.first_directory();
  const std::uint32_t second_kind = block.number(block.value_of(directory, kEntriesTag) + kEntryBytes, 4);
  return block.value_of(directory, kCountTag) > 1 && (second_kind >> 16U & 0xFFU) == kMultiFrameClass;
}

}  // namespace warpline
