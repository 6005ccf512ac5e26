#include "codecs/tiff/tiff_writer.h"

#include <algorithm>

#include "codecs/metadata/exif.h"
#include "codecs/tiff/libtiff.h"
#include "codecs/tiff/tiff_annotations.h"
#include "codecs/tiff/tiff_tags.h"
#include "core/error.h"

namespace warpline {
namespace {

bool is_two_level(const Payload& picture) {
  return picture.layout.type == ElementType::u8 && pictures_of(picture.layout).channels == 1 &&
         std::ranges::all_of(picture.data.view().first(picture.layout.bytes()),
                             [](std::uint8_t level) { return level == 0 || level == 255; });
}

/// A bit for each pixel, in rows of whole bytes.
Buffer packed_bits(const Payload& picture, bool is_zero_black) {
  const auto [width, height] = pictures_of(picture.layout).size();
  const auto pitch = divide_up<std::int64_t>(width, 8);
  const unsigned zero = is_zero_black ? 0 : 255;
  Bytes bits(pitch * height);
  for (std::int64_t y = 0; y < height; ++y) {
    for (std::int64_t x = 0; x < width; ++x)
      bits[y * pitch + x / 8] |= ((picture.data.data()[y * width + x] ^ zero) & 0x80U) >> (x % 8);
  }
  return Buffer(std::move(bits));
}

void set_palette(const Libtiff& tiff, const Palette& palette) {
  std::array<std::array<std::uint16_t, Palette::kMostEntries>, 3> map{};
  for (std::size_t i = 0; i < palette.entries.size(); ++i) {
    for (std::size_t c = 0; c < map.size(); ++c) map[c][i] = 257 * palette.entries[i][c];
  }
  tiff.set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
  tiff.set(TIFFTAG_COLORMAP, map[0].data(), map[1].data(), map[2].data());
}

void describe_samples(const Libtiff& tiff, const Layout& layout, const EncodeOptions& options) {
  const ElementType type = layout.type;
  const int channels = pictures_of(layout).channels;
  if (channels > UINT16_MAX)
    fail(ErrorCode::too_large, "{} channels are more than tiff holds; use `format` npy", channels);
  // Beyond four channels, all but those of a gray or an RGB picture are bands.
  const int bands = channels > 4 && channels - layout.extra_bands != 3 ? channels - 1 : layout.extra_bands;
  const int extras = bands > 0 ? bands : 1 - channels % 2;
  tiff.set(TIFFTAG_SAMPLESPERPIXEL, channels);
  tiff.set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(type)));
  tiff.set(TIFFTAG_SAMPLEFORMAT,
           is_float(type) ? SAMPLEFORMAT_IEEEFP
           : type == ElementType::i8 || type == ElementType::i16 || type == ElementType::i32
               ? SAMPLEFORMAT_INT
               : SAMPLEFORMAT_UINT);
  tiff.set(TIFFTAG_PHOTOMETRIC, channels - extras < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  if (options.annotations.palette) set_palette(tiff, *options.annotations.palette);
  std::vector<std::uint16_t> kinds(extras, bands > 0 ? EXTRASAMPLE_UNSPECIFIED : EXTRASAMPLE_UNASSALPHA);
  if (bands > 0 && options.band_kinds.size() == kinds.size())
    std::ranges::copy(options.band_kinds, kinds.begin());
  if (extras > 0) tiff.set(TIFFTAG_EXTRASAMPLES, extras, kinds.data());
  if (options.compression == Compression::none) return;
  tiff.set(TIFFTAG_COMPRESSION,
           options.compression == Compression::lzw ? COMPRESSION_LZW : COMPRESSION_ADOBE_DEFLATE);
  if (!is_float(type) && !options.annotations.palette) tiff.set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

void write_picture(const Libtiff& tiff, const Payload& picture, const EncodeOptions& options) {
  const Pictures shape = pictures_of(picture.layout);
  const bool is_fax = options.prefers_group_4 && !options.annotations.palette && is_two_level(picture);
  const Buffer rows =
      is_fax ? packed_bits(picture, options.is_zero_black) : picture.data.part(0, picture.layout.bytes());
  const std::size_t pitch = rows.size() / shape.height;
  // A fax's rows are coded against each other, which each strip starts afresh.
  const auto strip_rows =
      static_cast<std::uint32_t>(is_fax ? shape.height : std::max<std::size_t>(1, 65536 / pitch));
  tiff.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape.width));
  tiff.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape.height));
  tiff.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  tiff.set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  if (is_fax) {
    tiff.set(TIFFTAG_BITSPERSAMPLE, 1);
    tiff.set(TIFFTAG_PHOTOMETRIC, options.is_zero_black ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_MINISWHITE);
    tiff.set(TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
  } else {
    describe_samples(tiff, picture.layout, options);
  }
  if (!options.description.empty())
    tiff.set(TIFFTAG_IMAGEDESCRIPTION, std::string(options.description).c_str());
  write_annotations(tiff, options.annotations, picture.layout);
  for (const auto& [tag, bytes] :
       {std::pair(TIFFTAG_ICCPROFILE, options.profile), {TIFFTAG_XMLPACKET, options.xmp}}) {
    if (!bytes.empty()) tiff.set(tag, static_cast<std::uint32_t>(bytes.size()), bytes.data());
  }

  std::uint32_t strip = 0;
  for (std::size_t at = 0; at < rows.size(); at += strip_rows * pitch) {
    const auto bytes = static_cast<tmsize_t>(std::min(strip_rows * pitch, rows.size() - at));
    tiff.check(TIFFWriteEncodedStrip(tiff.get(), strip++, rows.data() + at, bytes) == bytes);
  }
  tiff.check(TIFFWriteDirectory(tiff.get()) == 1);
}

/// libtiff writes only the EXIF tags that it knows, each through a call of its own form.
void add_exif(Bytes& file, ByteView exif) {
  TiffDirectory tags = read_first_directory({file}, is_any_tag);
  tags.merge(read_first_directory({exif}, is_descriptive_tag));
  set_first_directory(file, tags);
}

}  // namespace

Bytes encode_tiff(const Payload& picture, const EncodeOptions& options) {
  const std::size_t most_bytes = picture.layout.bytes() + picture.layout.bytes() / 1024 + 4096 +
                                 2 * (options.profile.size() + options.exif.size() + options.xmp.size());
  // LZW can make noise half as large again.
  const bool is_big_tiff =
      most_bytes + (options.compression == Compression::lzw ? most_bytes / 2 : 0) > UINT32_MAX;
  Bytes file;
  file.reserve(most_bytes);
  write_picture(Libtiff(file, is_big_tiff), picture, options);
  if (!options.exif.empty() && !is_big_tiff) add_exif(file, options.exif);
  return file;
}

}  // namespace warpline
