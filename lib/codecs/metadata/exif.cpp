#include "codecs/metadata/exif.h"

#include <array>

#include "codecs/color/named_colors.h"
#include "codecs/numbers.h"
#include "codecs/resolution.h"
#include "codecs/tiff/tiff_tags.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

constexpr std::uint32_t kOrientationTag = 0x0112;
constexpr std::uint32_t kXResolutionTag = 0x011A;
constexpr std::uint32_t kYResolutionTag = 0x011B;
constexpr std::uint32_t kResolutionUnitTag = 0x0128;
constexpr std::uint32_t kColorSpaceTag = 0xA001;
constexpr std::uint32_t kInteroperabilityIndexTag = 1;

void set_value(Bytes& exif, std::size_t directory, std::uint32_t tag, std::uint64_t value) {
  const TiffBlock block{exif};
  const auto field = block.field_of(directory, tag);
  // A side that its field cannot hold is better unknown than wrong.
  if (field)
    write_number(exif, field->offset, field->width, block.order(),
                 field->width == 2 && value > UINT16_MAX ? 0 : value);
}

/// Where the two numbers of a rational in the first directory lie, or 0.
std::size_t place_of_rational(const TiffBlock& block, std::uint32_t tag) {
  const std::size_t place = block.value_of(block.first_directory(), tag);
  return place >= 8 && place + 8 <= block.bytes.size() ? place : 0;
}

std::size_t exif_directory(const TiffBlock& block) {
  return block.value_of(block.first_directory(), kExifDirectoryTag);
}

/// Where the interoperability index lies if it is "R03", with which cameras mark Adobe RGB; else 0.
std::size_t place_of_adobe_rgb_mark(const TiffBlock& block) {
  const auto index =
      block.field_of(block.value_of(exif_directory(block), kInteroperabilityTag), kInteroperabilityIndexTag);
  return index && as_text(block.bytes).substr(index->offset).starts_with("R03") ? index->offset : 0;
}

/// The bytes of the JPEG that `bytes` start with; 0 if they start with none.
std::size_t length_of_jpeg(ByteView bytes) {
  constexpr int kMostSegments = 64;
  std::size_t at = 2;
  for (int segment = 0; segment < kMostSegments; ++segment) {
    const std::uint32_t marker = big_endian_at(bytes, at, 2);
    if (marker < 0xFFC0) return 0;
    if (marker == 0xFFDA) return std::min(as_text(bytes).find("\xFF\xD9", at), bytes.size() - 2) + 2;
    at += 2 + big_endian_at(bytes, at + 2, 2);
  }
  return 0;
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

std::optional<Resolution> exif_resolution(ByteView exif) {
  const TiffBlock block{without_exif_prefix(exif)};
  const auto density = [&](std::uint32_t tag) {
    const std::size_t place = place_of_rational(block, tag);
    return place == 0 ? 0 : block.number(place, 4) / std::max<double>(block.number(place + 4, 4), 1);
  };
  return tiff_resolution(density(kXResolutionTag), density(kYResolutionTag),
                         block.value_of(block.first_directory(), kResolutionUnitTag));
}

Bytes exif_profile(ByteView exif) {
  constexpr std::uint32_t kAdobeRgb = 2;
  constexpr std::uint32_t kUncalibrated = 0xFFFF;
  const TiffBlock block{without_exif_prefix(exif)};
  const std::uint32_t space = block.value_of(exif_directory(block), kColorSpaceTag);
  const bool is_marked = place_of_adobe_rgb_mark(block) != 0;
  return space == kAdobeRgb || (space == kUncalibrated && is_marked) ? adobe_rgb_profile() : Bytes();
}

void reset_exif_orientation(Bytes& exif) {
  set_value(exif, TiffBlock{exif}.first_directory(), kOrientationTag, 1);
}

void reset_exif_colors(Bytes& exif) {
  const TiffBlock block{exif};
  set_value(exif, exif_directory(block), kColorSpaceTag, 1);
  if (const std::size_t mark = place_of_adobe_rgb_mark(block); mark != 0)
    std::ranges::copy("R98"sv, exif.data() + mark);
}

void describe_picture(Bytes& exif, Size size, const std::optional<Resolution>& resolution) {
  const TiffBlock block{exif};
  const std::size_t first = block.first_directory();
  const std::size_t details = exif_directory(block);
  set_value(exif, first, 0x0100, size.width);
  set_value(exif, first, 0x0101, size.height);
  set_value(exif, details, 0xA002, size.width);
  set_value(exif, details, 0xA003, size.height);

  if (!resolution && !exif_resolution(exif)) return;
  // EXIF has no way to name none, but 72 dpi is its default.
  const Resolution named = resolution.value_or(Resolution{72, 72});
  constexpr double kDenominator = 1000;
  for (const auto& [tag, density] : {std::pair(kXResolutionTag, named.x), {kYResolutionTag, named.y}}) {
    const std::size_t place = place_of_rational(block, tag);
    if (place == 0) continue;
    write_number(exif, place, 4, block.order(),
                 std::llround(std::clamp<double>(density * kDenominator, 1, UINT32_MAX)));
    write_number(exif, place + 4, 4, block.order(), std::llround(kDenominator));
  }
  set_value(exif, first, kResolutionUnitTag, named.has_unit ? 2 : 1);
}

void erase_previews(Bytes& exif) {
  const TiffBlock block{exif};
  const std::size_t link = block.link_after(block.first_directory());
  const bool has_link = block.first_directory() != 0 && link + 4 <= exif.size();
  const TiffDirectory thumbnail =
      has_link ? read_directory(block, block.number(link, 4),
                                [](std::uint32_t tag) { return tag < kExifDirectoryTag; })
               : TiffDirectory();
  if (has_link) write_number(exif, link, 4, block.order(), 0);

  // The parts of a thumbnail do not overlap, so they take no more than the block.
  std::size_t allowance = 2 * exif.size();
  std::size_t end = exif.size();
  const auto erase = [&](std::size_t start, std::size_t count) {
    if (start < 8 || start >= exif.size()) return;
    count = std::min({count, exif.size() - start, allowance});
    allowance -= count;
    std::fill_n(exif.data() + start, count, 0);
    if (start + count + 1 >= end) end = std::min(end, start);
  };
  for (std::size_t at = 0; (at = as_text(exif).find("\xFF\xD8\xFF", at)) != std::string_view::npos;) {
    const std::size_t length = length_of_jpeg(ByteView(exif).subspan(at));
    erase(at, length);
    at += std::max<std::size_t>(length, 1);
  }
  // The tags of the offsets and the lengths of a JPEG, and of strips.
  for (const auto& [starts, lengths] : {std::pair(0x0201U, 0x0202U), {0x0111U, 0x0117U}}) {
    if (!thumbnail.contains(starts) || !thumbnail.contains(lengths)) continue;
    for (std::size_t i = 0; i < thumbnail.at(starts).count; ++i)
      erase(thumbnail.at(starts).number(i), thumbnail.at(lengths).number(i));
  }
  exif.resize(end);
}

bool is_descriptive_tag(std::uint32_t tag) {
  // Document name, description, make, model, page name and number, software, date, artist, host computer and
  // copyright.
  constexpr auto kTags =
      std::to_array<std::uint32_t>({0x010D, 0x010E, 0x010F, 0x0110, 0x011D, 0x0129, 0x0131, 0x0132, 0x013B,
                                    0x013C, 0x8298, kOrientationTag, kExifDirectoryTag, kGpsDirectoryTag});
  return std::ranges::count(kTags, tag) > 0;
}

std::int64_t further_views(ByteView index) {
  constexpr std::uint32_t kCountTag = 0xB001;
  constexpr std::uint32_t kEntriesTag = 0xB002;
  constexpr std::size_t kEntryBytes = 16;
  constexpr std::uint32_t kMultiFrameClass = 2;
  const TiffBlock block{index};
  const std::size_t directory = block.first_directory();
  const std::size_t entries = block.value_of(directory, kEntriesTag);
  const std::size_t count =
      std::min<std::size_t>(block.value_of(directory, kCountTag), index.size() / kEntryBytes);
  std::int64_t views = 0;
  // The first picture's thumbnails may come before the second view.
  for (std::size_t i = 1; i < count; ++i) {
    if ((block.number(entries + i * kEntryBytes, 4) >> 16U & 0xFFU) == kMultiFrameClass) ++views;
  }
  return views;
}

}  // namespace warpline
