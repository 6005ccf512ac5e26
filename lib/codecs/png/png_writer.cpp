// libpng can only compress through zlib, which takes several times as long as libdeflate.

#include "codecs/png/png_writer.h"

#include <array>
#include <cstdlib>
#include <cstring>

#include "codecs/metadata/xmp.h"
#include "codecs/png/flat_deflate.h"
#include "codecs/png/png_chunk.h"
#include "codecs/png/row_filter.h"
#include "codecs/resolution.h"
#include "codecs/zlib_streams.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

using namespace std::string_view_literals;

/// One row and the row above it, in the file's byte order. A pixel of zeros lies before each.
struct Rows {
  const std::uint8_t* here;
  const std::uint8_t* above;
  std::ptrdiff_t length;
  std::ptrdiff_t pixel_bytes;
};

/// Paeth's predictor works in 16 bits and without branches here, so that the compiler can use vectors.
std::uint8_t paeth(std::int16_t left, std::int16_t up, std::int16_t corner) {
  const auto distance = [](std::int16_t difference) {
    return std::max<std::int16_t>(difference, -difference);
  };
  const std::int16_t from_left = distance(up - corner);
  const std::int16_t from_up = distance(left - corner);
  const std::int16_t from_corner = distance(left + up - 2 * corner);
  const std::int16_t other = from_up <= from_corner ? up : corner;
  return from_left <= std::min(from_up, from_corner) ? left : other;
}

/// Filters the bytes from `first` to `end`.
void filter_row(RowFilter filter, const Rows& rows, std::ptrdiff_t first, std::ptrdiff_t end,
                std::uint8_t* __restrict__ filtered) {
  const std::uint8_t* here = rows.here;
  const std::uint8_t* up = rows.above;
  const std::uint8_t* left = here - rows.pixel_bytes;
  const std::uint8_t* corner = up - rows.pixel_bytes;
  const auto subtract = [&](auto predict) {
    for (std::ptrdiff_t i = first; i < end; ++i) filtered[i] = here[i] - predict(i);
  };
  if (filter == kUnfiltered) subtract([](std::ptrdiff_t) { return 0; });
  if (filter == kSub) subtract([&](std::ptrdiff_t i) { return left[i]; });
  if (filter == kUp) subtract([&](std::ptrdiff_t i) { return up[i]; });
  if (filter == kPaeth) subtract([&](std::ptrdiff_t i) { return paeth(left[i], up[i], corner[i]); });
}

/// The specification's heuristic, the least sum of the residuals' sizes, over one stretch of the row in every
/// `stride`. `filtered` is scratch.
RowFilter best_filter(const Rows& rows, std::ptrdiff_t stride, std::uint8_t* filtered) {
  constexpr std::ptrdiff_t kStretch = 96;
  if (std::memcmp(rows.here, rows.above, rows.length) == 0) return kUp;
  RowFilter best = kUp;
  std::uint64_t least = UINT64_MAX;
  for (const RowFilter filter : {kUp, kSub, kPaeth, kUnfiltered}) {
    std::uint64_t total = 0;
    for (std::ptrdiff_t first = 0; first < rows.length && total < least; first += stride * kStretch) {
      const std::ptrdiff_t end = std::min(first + kStretch, rows.length);
      filter_row(filter, rows, first, end, filtered);
      int sum = 0;
      for (std::ptrdiff_t i = first; i < end; ++i)
        sum += std::abs(static_cast<std::uint8_t>(filtered[i] ^ 0x80U) - 0x80);
      total += sum;
    }
    if (total < least) std::tie(best, least) = std::pair(filter, total);
  }
  return best;
}

/// Returns the filtered rows, each behind the code of its filter.
Buffer filtered_rows(const Payload& picture, const EncodeOptions& options) {
  const Pictures shape = pictures_of(picture.layout);
  const std::size_t sample_bytes = size_of(picture.layout.type);
  const auto pixel_bytes = static_cast<std::ptrdiff_t>(shape.channels * sample_bytes);
  const std::ptrdiff_t length = shape.width * pixel_bytes;
  Buffer filtered = heap().allocate((length + 1) * shape.height);
  Bytes here(pixel_bytes + length);
  Bytes above(here.size());
  for (std::int64_t y = 0; y < shape.height; ++y, here.swap(above)) {
    std::memcpy(&here[pixel_bytes], picture.data.data() + y * length, length);
    if (sample_bytes == 2) swap_bytes(here, 2);
    const Rows rows{&here[pixel_bytes], &above[pixel_bytes], length, pixel_bytes};
    std::uint8_t* row = filtered.data() + y * (length + 1);
    // Indices are no amounts, so their differences are no smaller than they are.
    const RowFilter filter = options.annotations.palette
                                 ? kUnfiltered
                                 : best_filter(rows, options.optimize || length < 1024 ? 1 : 3, row + 1);
    row[0] = filter;
    filter_row(filter, rows, 0, length, row + 1);
  }
  return filtered;
}

void append_palette(Bytes& file, const Palette& palette) {
  Bytes colors;
  Bytes alphas;
  for (const Palette::Entry& entry : palette.entries) {
    append(colors, ByteView(entry).first(3));
    alphas.push_back(entry[3]);
  }
  while (!alphas.empty() && alphas.back() == 255) alphas.pop_back();
  append_chunk(file, "PLTE", {colors});
  if (!alphas.empty()) append_chunk(file, "tRNS", {alphas});
}

void append_resolution(Bytes& file, Resolution resolution) {
  const auto [across, down] = whole_densities(resolution, kMetresPerInch, INT32_MAX);
  Bytes densities = png_numbers({across, down});
  densities.push_back(resolution.has_unit ? 1 : 0);
  append_chunk(file, "pHYs", {densities});
}

}  // namespace

Bytes encode_png(const Payload& picture, const EncodeOptions& options) {
  constexpr std::array<std::uint8_t, 4> kColorTypes = {0, 4, 2, 6};
  constexpr std::uint8_t kPaletteType = 3;
  // Level 1 is half as fast again, but makes some photos 14% larger than zlib's default does; this one 9%.
  constexpr int kQuickLevel = 2;
  constexpr int kThoroughLevel = 10;
  const Pictures shape = pictures_of(picture.layout);
  const Buffer rows = filtered_rows(picture, options);
  const Buffer pixels = options.optimize       ? zlib_stream_of(rows.view(), kThoroughLevel)
                        : is_flat(rows.view()) ? Buffer(deflate_flat(rows.view()))
                                               : zlib_stream_of(rows.view(), kQuickLevel);

  Bytes file = copy_of(as_bytes(kPngSignature));
  file.reserve(pixels.size() + pixels.size() / 4096 + options.profile.size() + options.exif.size() +
               options.xmp.size() + 2048);
  const Bytes header = png_numbers({shape.width, shape.height});
  const auto bits = static_cast<std::uint8_t>(8 * size_of(picture.layout.type));
  const Annotations& annotations = options.annotations;
  append_chunk(
      file, "IHDR",
      {header, Bytes{bits, annotations.palette ? kPaletteType : kColorTypes[shape.channels - 1], 0, 0, 0}});
  if (options.hdr) append_chunk(file, "cICP", {Bytes{options.hdr->primaries, options.hdr->transfer, 0, 1}});
  if (!options.profile.empty())
    append_chunk(file, "iCCP",
                 {as_bytes("ICC profile\0\0"sv), zlib_stream_of(options.profile, kQuickLevel).view()});
  if (annotations.palette) append_palette(file, *annotations.palette);
  if (annotations.resolution) append_resolution(file, *annotations.resolution);
  if (!options.exif.empty()) append_chunk(file, "eXIf", {options.exif});
  if (!options.xmp.empty())
    append_chunk(file, "iTXt", {as_bytes(kXmpKeyword), as_bytes("\0\0\0\0\0"sv), options.xmp});
  for (std::size_t at = 0; at < pixels.size(); at += kMiB)
    append_chunk(file, "IDAT", {pixels.view().subspan(at, std::min(kMiB, pixels.size() - at))});
  append_chunk(file, "IEND", {});
  return file;
}

}  // namespace warpline
