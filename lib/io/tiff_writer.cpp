#include "io/tiff_writer.h"

#include <algorithm>

#include "io/libtiff.h"
#include "io/metadata.h"
#include "io/tiff_tags.h"

namespace warpline {
namespace {

void write_picture(const Libtiff& tiff, const Payload& picture, const EncodeOptions& options) {
  const Pictures shape = pictures_of(picture.layout);
  const std::size_t total = picture.layout.bytes();
  const std::size_t pitch = total / shape.height;
  const auto set = [&](std::uint32_t tag, auto... values) {
    tiff.check(TIFFSetField(tiff.get(), tag, values...) == 1);
  };
  const auto set_block = [&](std::uint32_t tag, ByteView bytes) {
    if (!bytes.empty()) set(tag, static_cast<std::uint32_t>(bytes.size()), bytes.data());
  };

  const auto strip_rows = static_cast<std::uint32_t>(std::max<std::size_t>(1, 65536 / pitch));
  set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape.width));
  set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape.height));
  set(TIFFTAG_SAMPLESPERPIXEL, shape.channels);
  set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * size_of(picture.layout.type)));
  set(TIFFTAG_SAMPLEFORMAT, is_float(picture.layout.type) ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, shape.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  const std::uint16_t alpha_kind = EXTRASAMPLE_UNASSALPHA;
  if (shape.channels % 2 == 0) set(TIFFTAG_EXTRASAMPLES, 1, &alpha_kind);
  set_block(TIFFTAG_ICCPROFILE, options.profile);
  set_block(TIFFTAG_XMLPACKET, options.xmp);

  std::uint32_t strip = 0;
  for (std::size_t at = 0; at < total; at += strip_rows * pitch) {
    const auto bytes = static_cast<tmsize_t>(std::min(strip_rows * pitch, total - at));
    tiff.check(TIFFWriteRawStrip(tiff.get(), strip++, picture.data.data() + at, bytes) == bytes);
  }
  tiff.check(TIFFWriteDirectory(tiff.get()) == 1);
}

/// libtiff writes only the EXIF tags that it knows, each through a call of its own form.
void add_exif(Bytes& file, ByteView exif) {
  TiffDirectory tags = read_directory({file}, [](std::uint32_t) { return true; });
  tags.merge(read_directory({exif}, is_descriptive_tag));
  set_first_directory(file, tags);
}

}  // namespace

Bytes encode_tiff(const Payload& picture, const EncodeOptions& options) {
  const std::size_t most_bytes = picture.layout.bytes() + picture.layout.bytes() / 1024 + 4096 +
                                 2 * (options.profile.size() + options.exif.size() + options.xmp.size());
  const bool is_big_tiff = most_bytes > UINT32_MAX;
  Bytes file;
  file.reserve(most_bytes);
  write_picture(Libtiff(file, is_big_tiff), picture, options);
  if (!options.exif.empty() && !is_big_tiff) add_exif(file, options.exif);
  return file;
}

}  // namespace warpline
