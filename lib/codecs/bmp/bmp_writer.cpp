#include "codecs/bmp/bmp_writer.h"

#include <algorithm>

#include "codecs/bmp/bmp.h"
#include "codecs/numbers.h"
#include "codecs/resolution.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {

using namespace bmp;

// stb_image_write would store gray as 24-bit colour.
Bytes encode_bmp(const Payload& picture, const EncodeOptions& options) {
  const auto [count, height, width, channels] = pictures_of(picture.layout);
  const std::int64_t row_bytes = width * channels;
  const std::int64_t pitch = round_up<std::int64_t>(row_bytes, 4);
  // Alpha needs the masks of the version 4 header, and a profile needs version 5.
  const std::int64_t info_bytes = !options.profile.empty() ? 124 : channels == 4 ? 108 : 40;
  const Palette* palette = options.annotations.palette.get();
  const std::int64_t palette_entries = palette != nullptr ? std::ssize(palette->entries)
                                       : channels == 1    ? 256
                                                          : 0;
  const std::int64_t pixels_at = std::int64_t{kFileHeaderBytes} + info_bytes + 4 * palette_entries;
  const std::int64_t profile_at = pixels_at + pitch * height;
  const std::int64_t file_bytes = profile_at + std::ssize(options.profile);
  if (file_bytes > UINT32_MAX)
    fail(ErrorCode::too_large, "a BMP file cannot pass 4 GiB; use `format` png or tiff");

  Bytes bytes = {'B', 'M'};
  bytes.reserve(file_bytes);
  const auto put = [&](std::initializer_list<std::int64_t> words) {
    for (const std::int64_t word : words) append_number(bytes, 4, std::endian::little, word);
  };
  // BMP has no way to give a mere ratio, so that is put near the 96 dpi that readers assume.
  std::optional<Resolution> resolution = options.annotations.resolution;
  if (resolution && !resolution->has_unit) resolution = Resolution{96, 96 * resolution->y / resolution->x};
  const auto [across, down] =
      resolution ? whole_densities(*resolution, kMetresPerInch, INT32_MAX) : std::array{0U, 0U};
  const std::int64_t planes_and_bits = 1 + (std::int64_t{8} * channels << 16);
  const std::int64_t compression = channels == 4 ? kBitFields : kNone;
  put({file_bytes, 0, pixels_at});
  put({info_bytes, width, height, planes_and_bits, compression, pitch * height, across, down, palette_entries,
       0});
  constexpr std::int64_t kSrgbTag = 0x73524742;
  constexpr std::int64_t kPerceptualIntent = 4;
  if (info_bytes > 40) {
    put({0xFF0000, 0xFF00, 0xFF, channels == 4 ? 0xFF000000 : 0,
         options.profile.empty() ? kSrgbTag : kEmbeddedTag});
    bytes.resize(kFileHeaderBytes + 108);
  }
  if (!options.profile.empty())
    put({kPerceptualIntent, profile_at - std::int64_t{kFileHeaderBytes}, std::ssize(options.profile), 0});
  for (std::int64_t i = 0; i < palette_entries; ++i) {
    const auto level = static_cast<std::uint8_t>(i);
    const Palette::Entry entry =
        palette != nullptr ? palette->entries[i] : Palette::Entry{level, level, level};
    bytes.insert(bytes.end(), {entry[2], entry[1], entry[0], 0});
  }

  bytes.resize(profile_at);
  append(bytes, options.profile);
  for (std::int64_t y = 0; y < height; ++y) {
    std::uint8_t* row = &bytes[pixels_at + (height - 1 - y) * pitch];
    std::copy_n(picture.data.data() + y * row_bytes, row_bytes, row);
    for (std::int64_t at = 0; channels > 1 && at < row_bytes; at += channels) std::swap(row[at], row[at + 2]);
  }
  return bytes;
}

}  // namespace warpline
