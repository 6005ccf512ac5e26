#include "codecs/tiff/tiff_samples.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"

namespace warpline {
namespace {

ElementType type_of(unsigned format, unsigned bits) {
  using enum ElementType;
  if (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) {
    if (bits >= 1 && bits <= 16) return bits <= 8 ? u8 : u16;
    if (bits == 32 || bits == 64) return bits == 32 ? u32 : u64;
  }
  for (const ElementType type : {i8, i16, i32, i64, f16, f32, f64}) {
    const unsigned own_format = is_float(type) ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_INT;
    if (format == own_format && bits == 8 * size_of(type)) return type;
  }
  fail(ErrorCode::unsupported, "TIFF: samples of {} bits in format {} are not read", bits, format);
}

/// Sample number `index` of a row of samples of under 16 bits, which are packed highest bit first.
std::uint16_t unpacked(const std::uint8_t* row, std::size_t index, unsigned bits) {
  const std::size_t end = (index + 1) * bits;
  std::uint32_t window = 0;
  for (std::size_t byte = index * bits / 8; 8 * byte < end; ++byte) window = window << 8U | row[byte];
  return window >> (-end % 8) & ((1U << bits) - 1);
}

/// Takes `count` samples of each of `pixels` from a row that has `from` of them to one that has `to`.
struct RowCopy {
  unsigned bits;
  std::size_t sample_bytes;
  std::size_t from;
  std::size_t to;
  std::size_t count;

  void operator()(const std::uint8_t* source, std::uint8_t* destination, std::size_t pixels) const {
    const bool is_packed = bits != 8 * sample_bytes;
    if (!is_packed && from == to && to == count) {
      std::memcpy(destination, source, pixels * count * sample_bytes);
      return;
    }
    for (std::size_t x = 0; x < pixels; ++x) {
      for (std::size_t c = 0; c < count; ++c) {
        const std::uint16_t value = is_packed ? unpacked(source, x * from + c, bits) : 0;
        const auto* sample = is_packed ? reinterpret_cast<const std::uint8_t*>(&value)
                                       : source + (x * from + c) * sample_bytes;
        for (std::size_t i = 0; i < sample_bytes; ++i)
          destination[(x * to + c) * sample_bytes + i] = sample[i];
      }
    }
  }
};

}  // namespace

TiffSamples::TiffSamples(const Libtiff& tiff)
    : size{tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH)},
      per_pixel(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
      bits(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      type(type_of(tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT), bits)),
      has_planes_(tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE),
      block_(TIFFIsTiled(tiff.get()) != 0
                 ? Size{tiff.field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                        tiff.field<std::uint32_t>(TIFFTAG_TILELENGTH)}
                 : Size{size.width, std::min<std::int64_t>(tiff.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                           size.height)}),
      pitch_(divide_up<std::size_t>(block_.width * (has_planes_ ? 1 : per_pixel) * bits, 8)) {
  tiff.check(block_.width > 0 && block_.height > 0 && pitch_ > 0);
}

void TiffSamples::check_blocks(int kept) const {
  constexpr double kSpareBytes = 256.0 * kMiB;
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  const double stored = real(divide_up(size.width, block_.width)) *
                        real(round_up(size.height, block_.height)) * static_cast<double>(pitch_) *
                        (has_planes_ ? per_pixel : 1);
  if (stored >
      kSpareBytes + 16 * real(size.width) * real(size.height) * kept * static_cast<double>(size_of(type))) {
    fail(ErrorCode::too_large, "TIFF: its tiles of {}x{} hold {:.0f} MiB, far more than the picture of {}x{}",
         block_.width, block_.height, stored / kMiB, size.width, size.height);
  }
}

void TiffSamples::read(const Libtiff& tiff, int kept, std::uint8_t* destination) const {
  const bool is_tiled = TIFFIsTiled(tiff.get()) != 0;
  const RowCopy copy{bits, size_of(type), has_planes_ ? 1U : per_pixel, static_cast<std::size_t>(kept),
                     has_planes_ ? 1U : kept};
  const std::size_t pixel_bytes = copy.to * copy.sample_bytes;
  const tmsize_t tile_bytes = is_tiled ? TIFFTileSize(tiff.get()) : TIFFStripSize(tiff.get());
  tiff.check(tile_bytes / pitch_ == static_cast<std::size_t>(block_.height));

  // Many programs write a picture as one strip, so a strip that needs no change is decoded where it belongs.
  if (!is_tiled && (has_planes_ ? kept == 1 : kept == per_pixel) && bits == 8 * copy.sample_bytes) {
    for (std::int64_t top = 0; top < size.height; top += block_.height) {
      const auto bytes = static_cast<tmsize_t>(std::min(block_.height, size.height - top) * pitch_);
      tiff.check(TIFFReadEncodedStrip(tiff.get(), TIFFComputeStrip(tiff.get(), top, 0),
                                      destination + top * pitch_, bytes) == bytes);
    }
    return;
  }

  const Buffer block = heap().allocate(tile_bytes);
  for (int plane = 0; plane < (has_planes_ ? kept : 1); ++plane) {
    for (std::int64_t top = 0; top < size.height; top += block_.height) {
      const std::int64_t rows = std::min(block_.height, size.height - top);
      for (std::int64_t left = 0; left < size.width; left += block_.width) {
        const tmsize_t got = is_tiled
                                 ? TIFFReadTile(tiff.get(), block.data(), left, top, 0, plane)
                                 : TIFFReadEncodedStrip(tiff.get(), TIFFComputeStrip(tiff.get(), top, plane),
                                                        block.data(), tile_bytes);
        tiff.check(got >= static_cast<tmsize_t>(rows * pitch_));
        for (std::int64_t y = 0; y < rows; ++y) {
          copy(block.data() + y * pitch_,
               destination + ((top + y) * size.width + left) * pixel_bytes + plane * copy.sample_bytes,
               std::min(block_.width, size.width - left));
        }
      }
    }
  }
}

}  // namespace warpline
