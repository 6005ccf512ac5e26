#include "io/tiff.h"

#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "core/error.h"

namespace warpline {
namespace {

/// A file in memory, for libtiff to write.
struct MemoryFile {
  Bytes bytes;
  std::size_t position = 0;

  static MemoryFile& of(thandle_t handle) { return *static_cast<MemoryFile*>(handle); }

  static tmsize_t write(thandle_t handle, void* data, tmsize_t count) noexcept try {
    MemoryFile& file = of(handle);
    file.bytes.resize(std::max(file.bytes.size(), file.position + count));
    std::copy_n(static_cast<const std::uint8_t*>(data), count, file.bytes.data() + file.position);
    file.position += count;
    return count;
  } catch (const std::bad_alloc&) {
    return -1;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    MemoryFile& file = of(handle);
    const std::size_t origin = whence == SEEK_SET   ? 0
                               : whence == SEEK_CUR ? file.position
                                                    : file.bytes.size();
    return file.position = origin + offset;
  }

  TIFF* open(const char* mode) {
    return TIFFClientOpen(
        "output", mode, this, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, write, seek,
        [](thandle_t) { return 0; }, [](thandle_t handle) { return toff_t{of(handle).bytes.size()}; },
        nullptr, nullptr);
  }
};

void check(bool succeeded) {
  if (!succeeded) fail(ErrorCode::write_failed, "TIFF: the picture cannot be encoded");
}

}  // namespace

Bytes encode_tiff(const Payload& picture, const EncodeOptions& options) {
  const Pictures shape = pictures_of(picture.layout);
  const std::size_t total = picture.layout.bytes();
  const std::size_t pitch = total / shape.height;
  const bool needs_big_tiff = total > UINT32_MAX - 64 * kMiB;
  MemoryFile file;
  file.bytes.reserve(total + total / 1024 + options.profile.size() + 1024);
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(file.open(needs_big_tiff ? "w8" : "w"), TIFFClose);
  check(tiff != nullptr);
  const auto set = [&](std::uint32_t tag, auto... values) {
    check(TIFFSetField(tiff.get(), tag, values...) == 1);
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
  if (!options.profile.empty())
    set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(options.profile.size()), options.profile.data());

  std::uint32_t strip = 0;
  for (std::size_t at = 0; at < total; at += strip_rows * pitch) {
    const auto bytes = static_cast<tmsize_t>(std::min(strip_rows * pitch, total - at));
    check(TIFFWriteRawStrip(tiff.get(), strip++, picture.data.data() + at, bytes) == bytes);
  }
  check(TIFFWriteDirectory(tiff.get()) == 1);
  return std::move(file.bytes);
}

}  // namespace warpline
