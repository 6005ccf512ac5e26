#include "io/bmp_writer.h"

#include <algorithm>

#include "core/error.h"
#include "io/bmp.h"

namespace warpline {

using namespace bmp;

// stb_image_write would store gray as 24-bit colour.
Bytes encode_bmp(const Payload& picture, const EncodeOptions& /*options*/) {
  const auto [count, height, width, channels] = pictures_of(picture.layout);
  const std::int64_t row_bytes = width * channels;
  const std::int64_t pitch = round_up<std::int64_t>(row_bytes, 4);
  // Alpha needs the masks of the version 4 header.
  const std::int64_t info_bytes = channels == 4 ? 108 : 40;
  const std::int64_t palette_entries = channels == 1 ? 256 : 0;
  const std::int64_t pixels_at = std::int64_t{kFileHeaderBytes} + info_bytes + 4 * palette_entries;
  const std::int64_t file_bytes = pixels_at + pitch * height;
  if (file_bytes > UINT32_MAX)
    fail(ErrorCode::too_large, "a BMP file cannot pass 4 GiB; use --format png or tiff");

  Bytes bytes = {'B', 'M'};
  bytes.reserve(file_bytes);
  const auto put = [&](std::initializer_list<std::int64_t> words) {
    for (const std::int64_t word : words) {
      for (int shift = 0; shift < 32; shift += 8) bytes.push_back(static_cast<std::uint8_t>(word >> shift));
    }
  };
  constexpr std::int64_t kPixelsPerMetre = 3780;
  const std::int64_t planes_and_bits = 1 + (std::int64_t{8} * channels << 16);
  const std::int64_t compression = channels == 4 ? kBitFields : kNone;
  put({file_bytes, 0, pixels_at});
  put({info_bytes, width, height, planes_and_bits, compression, pitch * height, kPixelsPerMetre,
       kPixelsPerMetre, palette_entries, 0});
  constexpr std::int64_t kSrgbTag = 0x73524742;
  if (channels == 4) put({0xFF0000, 0xFF00, 0xFF, 0xFF000000, kSrgbTag});
  for (std::int64_t level = 0; level < palette_entries; ++level) put({level * 0x010101});

  bytes.resize(file_bytes);
  for (std::int64_t y = 0; y < height; ++y) {
    std::uint8_t* row = &bytes[pixels_at + (height - 1 - y) * pitch];
    std::copy_n(picture.data.data() + y * row_bytes, row_bytes, row);
    for (std::int64_t at = 0; channels > 1 && at < row_bytes; at += channels) std::swap(row[at], row[at + 2]);
  }
  return bytes;
}

}  // namespace warpline
