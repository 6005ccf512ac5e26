#include "io/bmp.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "io/byte_order.h"
#include "io/palette.h"
#include "io/stb.h"

namespace warpline {
namespace {

constexpr std::size_t kFileHeaderBytes = 14;
enum Compression : std::uint32_t { kNone, kRle8, kRle4, kBitFields };

std::uint32_t field(ByteView file, std::size_t offset, std::size_t width) {
  const auto value = read_number(file, offset, width, std::endian::little);
  if (!value) fail(ErrorCode::damaged, "BMP: the file ends early");
  return *value;
}

struct BmpHeader {
  explicit BmpHeader(ByteView file)
      : pixels_at(field(file, 10, 4)),
        info_bytes(field(file, kFileHeaderBytes, 4)),
        is_os2(info_bytes == 12),
        width(static_cast<std::int32_t>(field(file, 18, is_os2 ? 2 : 4))),
        height(static_cast<std::int32_t>(is_os2 ? field(file, 20, 2) : field(file, 22, 4))),
        bits(field(file, is_os2 ? 24 : 28, 2)),
        compression(info_bytes >= 40 ? field(file, 30, 4) : std::uint32_t{kNone}),
        colors(info_bytes >= 40 ? field(file, 46, 4) : 0) {}

  std::size_t pixels_at;
  std::size_t info_bytes;
  bool is_os2;
  std::int64_t width;
  /// Negative if the top row comes first.
  std::int64_t height;
  unsigned bits;
  std::uint32_t compression;
  /// 0 stands for all that `bits` allow.
  std::size_t colors;
};

class PaletteDecoder final : public Decoder {
 public:
  PaletteDecoder(Buffer file, const BmpHeader& bmp)
      : file_(std::move(file)), bmp_(bmp), rows_(std::abs(bmp.height)) {
    const bool suits_bits = bmp.compression == kNone ? std::has_single_bit(bmp.bits)
                                                     : bmp.bits == (bmp.compression == kRle8 ? 8 : 4);
    if (!suits_bits || bmp.width < 1 || rows_ < 1) fail(ErrorCode::damaged, "BMP: the header is damaged");
    const std::size_t most = std::size_t{1} << bmp.bits;
    for (std::size_t i = 0; i < (bmp.colors == 0 ? most : std::min(bmp.colors, most)); ++i) {
      const std::size_t at = kFileHeaderBytes + bmp.info_bytes + i * (bmp.is_os2 ? 3 : 4);
      palette_.entries.push_back({byte(at + 2), byte(at + 1), byte(at), 255});
    }
    header_.layout = image_layout(ElementType::u8, {bmp.width, rows_}, palette_.channels());
  }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    indices_.resize(bmp_.width * rows_);
    bmp_.compression == kNone ? read_rows() : read_runs();
    palette_.expand(indices_, destination);
  }

 private:
  std::uint8_t byte(std::size_t offset) const { return field(file_.view(), offset, 1); }

  /// Index number `i` of those packed from `offset` on, highest bits first.
  std::uint8_t packed(std::size_t offset, std::size_t i) const {
    return (byte(offset + i * bmp_.bits / 8) >> (8 - bmp_.bits - i * bmp_.bits % 8)) &
           ((1U << bmp_.bits) - 1);
  }

  /// Runs may reach into a row's padding.
  void put(std::int64_t x, std::int64_t row, std::uint8_t index) {
    if (x < bmp_.width) indices_[(bmp_.height < 0 ? row : rows_ - 1 - row) * bmp_.width + x] = index;
  }

  void read_rows() {
    const std::int64_t pitch = divide_up<std::int64_t>(bmp_.width * bmp_.bits, 32) * 4;
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t x = 0; x < bmp_.width; ++x) put(x, row, packed(bmp_.pixels_at + row * pitch, x));
    }
  }

  void read_runs() {
    enum Escape { kEndOfRow, kEndOfPicture, kMove };
    std::size_t at = bmp_.pixels_at;
    for (std::int64_t x = 0, row = 0; row < rows_; at += 2) {
      const unsigned count = byte(at);
      const unsigned code = byte(at + 1);
      if (count > 0) {
        for (unsigned i = 0; i < count; ++i) put(x++, row, packed(at + 1, i % (8 / bmp_.bits)));
      } else if (code == kEndOfRow) {
        x = 0;
        ++row;
      } else if (code == kEndOfPicture) {
        return;
      } else if (code == kMove) {
        at += 2;
        x += byte(at);
        row += byte(at + 1);
      } else {
        for (unsigned i = 0; i < code; ++i) put(x++, row, packed(at + 2, i));
        at += 2 * divide_up(code * bmp_.bits, 16U);
      }
    }
  }

  Buffer file_;
  BmpHeader bmp_;
  std::int64_t rows_;
  Palette palette_;
  Bytes indices_;
};

}  // namespace

std::unique_ptr<Decoder> open_bmp(Buffer file) {
  const BmpHeader bmp(file.view());
  if (bmp.compression > kBitFields)
    fail(ErrorCode::unsupported, "BMP: compression {} is not read", bmp.compression);
  if (bmp.bits <= 8) return std::make_unique<PaletteDecoder>(std::move(file), bmp);
  // Without bit fields, the fourth byte of a pixel is padding.
  return open_direct_color_bmp(std::move(file), bmp.compression == kBitFields);
}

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
