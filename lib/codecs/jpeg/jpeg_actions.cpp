#include "codecs/jpeg/jpeg_actions.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "codecs/jpeg/jpeg.h"
#include "codecs/jpeg/jpeg_writer.h"
#include "codecs/jpeg/libjpeg.h"
#include "codecs/numbers.h"
#include "core/byte_order.h"

namespace warpline {
namespace {

void append_stuffed(Bytes& file, ByteView scan) {
  while (!scan.empty()) {
    const auto* mark = static_cast<const std::uint8_t*>(std::memchr(scan.data(), 0xFF, scan.size()));
    const ByteView run = scan.first(mark == nullptr ? scan.size() : mark + 1 - scan.data());
    append(file, run);
    if (mark != nullptr) file.push_back(0);
    scan = scan.subspan(run.size());
  }
}

void set_size(Bytes& headers, Size size) {
  constexpr std::uint8_t kFrameMarker = 0xC0;
  std::size_t marker = 2;
  while (headers.at(marker + 1) != kFrameMarker) marker += 2 + big_endian_at(headers, marker + 2, 2);
  write_number(headers, marker + 5, 2, std::endian::big, size.height);
  write_number(headers, marker + 7, 2, std::endian::big, size.width);
}

struct OnePixelFile {
  Bytes headers;
  JpegCoding coding;
};

OnePixelFile one_pixel_file(int channels, const EncodeOptions& options) {
  Bytes file =
      encode_jpeg({image_layout(ElementType::u8, {1, 1}, channels), Buffer(Bytes(channels))}, options);
  const JpegCoding coding = read_jpeg_coding(Buffer(file));
  file.resize(coding.scan_offset);
  return {std::move(file), coding};
}

}  // namespace

std::shared_ptr<const JpegEncodeAction> JpegEncodeAction::of(const Layout& picture,
                                                             const EncodeOptions& options) {
  if (options.optimize || options.progressive) return nullptr;
  // Every input asks, from every thread, so the cache is a table that takes no lock once an entry is made.
  struct Entry {
    std::once_flag is_made;
    std::shared_ptr<const JpegEncodeAction> action;
  };
  constexpr int kQualities = 100;
  // Gray comes first, and then colour in each subsampling.
  static std::array<std::array<Entry, 4>, kQualities> cache;
  const bool is_gray = pictures_of(picture).channels == 1;
  Entry& entry = cache[std::clamp(options.quality, 1, kQualities) - 1].at(
      is_gray ? 0 : 1 + static_cast<int>(options.subsampling));
  std::call_once(entry.is_made,
                 [&] { entry.action = std::make_shared<JpegEncodeAction>(is_gray ? 1 : 3, options); });
  return entry.action;
}

JpegEncodeAction::JpegEncodeAction(int channels, const EncodeOptions& options) {
  OnePixelFile sample = one_pixel_file(channels, {options.quality, options.subsampling});
  bare_headers_ = std::move(sample.headers);
  coding_ = std::make_shared<JpegCoding>(sample.coding);
}

Bytes JpegEncodeAction::finish(const Payload& coded, const EncodeOptions& options) const {
  const Pictures shape = pictures_of(coded.layout);
  const bool is_bare = options.profile.empty() && options.exif.empty() && options.xmp.empty();
  Bytes file = is_bare ? bare_headers_ : one_pixel_file(shape.channels, options).headers;
  set_size(file, shape.size());
  set_jpeg_density(file, options.annotations.resolution);
  file.reserve(file.size() + coded.data.size() + coded.data.size() / 32 + 64);
  append_stuffed(file, coded.data.view());
  file.insert(file.end(), {0xFF, JPEG_EOI});
  return file;
}

}  // namespace warpline
