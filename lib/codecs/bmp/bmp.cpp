#include "codecs/bmp/bmp.h"

#include <algorithm>
#include <utility>

#include "codecs/resolution.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

using namespace bmp;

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

  /// The bytes of an uncompressed row, with its padding.
  std::size_t pitch() const { return divide_up<std::size_t>(width * bits, 32) * 4; }

  std::size_t pixels_at;
  std::size_t info_bytes;
  bool is_os2;
  std::int64_t width;
  /// Negative if the top row comes first.
  std::int64_t height;
  unsigned bits;
  std::uint32_t compression;
  /// The entries of the palette, where 0 stands for all that `bits` allow.
  std::size_t colors;
};

/// What a version 5 header embeds, or nothing.
Bytes profile_of(ByteView file, const BmpHeader& bmp) {
  if (bmp.info_bytes < 124 || field(file, 70, 4) != kEmbeddedTag) return {};
  const std::size_t start = kFileHeaderBytes + field(file, 126, 4);
  const std::size_t size = field(file, 130, 4);
  if (start + size > file.size()) fail(ErrorCode::damaged, "BMP: the file ends early");
  return copy_of(file.subspan(start, size));
}

Header header_of(ByteView file, const BmpHeader& bmp, int channels) {
  Header header{image_layout(ElementType::u8, {bmp.width, std::abs(bmp.height)}, channels)};
  header.profile = profile_of(file, bmp);
  if (bmp.info_bytes >= 40)
    header.annotations.resolution =
        declared_resolution(field(file, 38, 4), field(file, 42, 4), kMetresPerInch);
  return header;
}

/// Some writers leave out the last row's padding.
void check_rows_are_there(ByteView file, const BmpHeader& bmp) {
  const auto row_bytes = divide_up<std::size_t>(bmp.width * bmp.bits, 8);
  field(file, bmp.pixels_at + (std::abs(bmp.height) - 1) * bmp.pitch() + row_bytes - 1, 1);
}

class DirectColorDecoder final : public Decoder {
 public:
  DirectColorDecoder(Buffer file, const BmpHeader& bmp) : file_(std::move(file)), bmp_(bmp) {
    const bool has_masks = bmp.compression >= kBitFields;
    if ((bmp.bits != 16 && bmp.bits != 24 && bmp.bits != 32) || (!has_masks && bmp.compression != kNone))
      fail(ErrorCode::unsupported, "BMP: {} bits a pixel with compression {} are not read", bmp.bits,
           bmp.compression);
    // Without bit fields, the top bit or byte of a pixel is padding.
    if (bmp.bits == 16) masks_ = {0x7C00, 0x3E0, 0x1F, 0};
    const int stored_masks = !has_masks                                                   ? 0
                             : bmp.compression == kAlphaBitFields || bmp.info_bytes >= 56 ? 4
                                                                                          : 3;
    for (int c = 0; c < stored_masks; ++c) masks_[c] = field(file_.view(), 54 + 4 * c, 4);
    header_ = header_of(file_.view(), bmp, masks_[3] != 0 ? 4 : 3);
  }

  void check_length() const override { check_rows_are_there(file_.view(), bmp_); }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    const auto [count, height, width, channels] = pictures_of(header_.layout);
    const std::size_t step = bmp_.bits / 8;
    const std::size_t pitch = bmp_.pitch();
    check_length();
    for (std::int64_t y = 0; y < height; ++y) {
      const ByteView row =
          file_.view().subspan(bmp_.pixels_at + (bmp_.height < 0 ? y : height - 1 - y) * pitch);
      for (int c = 0; c < channels; ++c)
        read_channel(row.first(width * step), masks_[c], destination + y * width * channels + c, channels);
    }
  }

 private:
  void read_channel(ByteView row, std::uint32_t mask, std::uint8_t* sample, int channels) const {
    const std::size_t step = bmp_.bits / 8;
    const unsigned shift = std::countr_zero(mask) % 32;
    const std::uint64_t top = std::max(mask >> shift, 1U);
    if (top == 255 && shift % 8 == 0 && shift < bmp_.bits) {
      for (std::size_t at = shift / 8; at < row.size(); at += step, sample += channels) *sample = row[at];
      return;
    }
    for (std::size_t at = 0; at < row.size(); at += step, sample += channels)
      *sample = (((field(row, at, step) & mask) >> shift) * std::uint64_t{255} + top / 2) / top;
  }

  Buffer file_;
  BmpHeader bmp_;
  /// Red, green, blue and alpha.
  std::array<std::uint32_t, 4> masks_ = {0xFF0000, 0xFF00, 0xFF, 0};
};

class PaletteDecoder final : public Decoder {
 public:
  PaletteDecoder(Buffer file, const BmpHeader& bmp)
      : file_(std::move(file)), bmp_(bmp), rows_(std::abs(bmp.height)) {
    const bool suits_bits = bmp.compression == kNone ? std::has_single_bit(bmp.bits)
                                                     : bmp.bits == (bmp.compression == kRle8 ? 8 : 4);
    if (!suits_bits) fail(ErrorCode::damaged, "BMP: the header is damaged");
    auto palette = std::make_shared<Palette>();
    const std::size_t most = std::size_t{1} << bmp.bits;
    for (std::size_t i = 0; i < (bmp.colors == 0 ? most : std::min(bmp.colors, most)); ++i) {
      const std::size_t at = kFileHeaderBytes + bmp.info_bytes + i * (bmp.is_os2 ? 3 : 4);
      palette->entries.push_back({byte(at + 2), byte(at + 1), byte(at), 255});
    }
    header_ = header_of(file_.view(), bmp, palette->channels());
    header_.palette = std::move(palette);
  }

  void check_length() const override {
    if (bmp_.compression == kNone) check_rows_are_there(file_.view(), bmp_);
  }

  std::size_t scratch_bytes() const override { return bmp_.width * rows_; }

  void decode(RowRange /*range*/, std::uint8_t* destination) override {
    check_length();
    // A first pass writes nothing, so that runs that are cut short fail before memory is spent.
    if (bmp_.compression != kNone) read_runs();
    indices_.resize(scratch_bytes());
    bmp_.compression == kNone ? read_rows() : read_runs();
    put_indices(indices_, destination);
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
    if (x < bmp_.width && !indices_.empty())
      indices_[(bmp_.height < 0 ? row : rows_ - 1 - row) * bmp_.width + x] = index;
  }

  void read_rows() {
    const std::size_t pitch = bmp_.pitch();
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
  Bytes indices_;
};

}  // namespace

std::unique_ptr<Decoder> open_bmp(Buffer file) {
  const BmpHeader bmp(file.view());
  // In OS/2's header of 64 bytes, the code of bit fields means a fax's coding.
  if (bmp.compression > (bmp.info_bytes == 64 ? kRle4 : kBitFields) && bmp.compression != kAlphaBitFields)
    fail(ErrorCode::unsupported, "BMP: compression {} is not read", bmp.compression);
  if (bmp.width < 1 || bmp.height == 0 || bmp.info_bytes < 12 ||
      bmp.pixels_at < kFileHeaderBytes + bmp.info_bytes || (bmp.bits <= 8 && bmp.compression >= kBitFields))
    fail(ErrorCode::damaged, "BMP: the header is damaged");
  if (bmp.bits <= 8) return std::make_unique<PaletteDecoder>(std::move(file), bmp);
  return std::make_unique<DirectColorDecoder>(std::move(file), bmp);
}

}  // namespace warpline
