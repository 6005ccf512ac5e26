#include "codecs/tiff/libtiff.h"

#include <algorithm>
#include <cstdio>

#include "codecs/zlib_streams.h"
#include "core/byte_order.h"
#include "core/error.h"

namespace warpline {
namespace {

Libtiff& owner(void* handle) {
  return *static_cast<Libtiff*>(handle);
}

bool tells_of_lost_pixels(std::string_view module, std::string_view message) {
  if (module == "JPEGLib" || module == "LibJpeg") {
    return (message.starts_with("Corrupt") || message.starts_with("Premature")) &&
           message.find("extraneous") == std::string_view::npos;
  }
  // It only warns of a JPEG that is smaller than its strip, and leaves the rest unset.
  return module.starts_with("Fax") || message.starts_with("Improper JPEG strip/tile size");
}

}  // namespace

Libtiff::Libtiff(const TiffFile& file, std::uint64_t directory, std::uint64_t shift)
    : read_(&file), shift_(shift) {
  open(directory == 0 ? "r" : "rh");
  if (directory != 0) check(TIFFSetSubDirectory(get(), directory) == 1);
}

Libtiff::Libtiff(Bytes& file, bool is_big_tiff) : written_(&file) {
  open(is_big_tiff ? "wl8" : "wl");
}

void Libtiff::open(const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  const TIFFErrorHandlerExtR on_error = [](TIFF*, void* self, const char*, const char* format,
                                           va_list values) {
    owner(self).note(format, values);
    return 1;
  };
  const TIFFErrorHandlerExtR on_warning = [](TIFF*, void* self, const char* module, const char* format,
                                             va_list values) {
    Libtiff& tiff = owner(self);
    if (!tiff.expects_pixels_) tiff.note_lost_tag(format, values);
    if (!tiff.expects_pixels_ || tiff.message_[0] != 0 || module == nullptr) return 1;
    tiff.note(format, values);
    if (!tells_of_lost_pixels(module, tiff.message_.data())) tiff.message_ = {};
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  const TIFFMapFileProc map = [](thandle_t self, void** base, toff_t* size) {
    const Libtiff& tiff = owner(self);
    if (tiff.read_ == nullptr || tiff.shift_ != 0) return 0;
    *base = tiff.read_->bytes.data();
    *size = tiff.read_->bytes.size();
    return *size > 0 ? 1 : 0;
  };
  tiff_.reset(TIFFClientOpenExt(
      "file", mode, this, read, write, seek, [](thandle_t) { return 0; },
      [](thandle_t self) { return toff_t{owner(self).size()}; }, map, [](thandle_t, void*, toff_t) {},
      options.get()));
  check(tiff_ != nullptr);
}

ByteView Libtiff::block(std::uint32_t tag) const {
  std::uint32_t size = 0;
  const std::uint8_t* data = nullptr;
  return TIFFGetField(get(), tag, &size, &data) == 1 ? ByteView(data, size) : ByteView();
}

std::string Libtiff::text(std::uint32_t tag) const {
  const TIFFField* known = TIFFFindField(get(), tag, TIFF_ANY);
  if (known == nullptr || TIFFFieldDataType(known) != TIFF_ASCII) return {};
  if (TIFFFieldPassCount(known) != 0) {
    const std::string_view counted = TIFFFieldReadCount(known) == TIFF_VARIABLE2 ? as_text(block(tag)) : "";
    return std::string(counted.substr(0, counted.find('\0')));
  }
  const char* letters = nullptr;
  return TIFFGetField(get(), tag, &letters) == 1 && letters != nullptr ? letters : "";
}

std::uint64_t Libtiff::bytes_in_strips() const {
  const std::uint64_t planes = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE
                                   ? field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)
                                   : 1;
  return planes * TIFFVStripSize64(get(), field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
}

void Libtiff::expect_pixels() {
  expects_pixels_ = true;
  message_ = {};
  const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE) check_deflated_blocks();
}

// libtiff stops inflating once it has enough bytes, so it never sees the checksum of a damaged block. With
// libdeflate it then also leaves the last of them unset.
void Libtiff::check_deflated_blocks() const {
  const bool is_tiled = TIFFIsTiled(get()) != 0;
  const std::uint32_t count = is_tiled ? TIFFNumberOfTiles(get()) : TIFFNumberOfStrips(get());
  const std::uint64_t nominal = is_tiled ? TIFFTileSize64(get()) : TIFFStripSize64(get());
  const std::uint64_t needed = is_tiled ? count * nominal : bytes_in_strips();
  const Inflater inflater = new_inflater();
  // A block may be padded, and Deflate cannot expand by more than 1032 times.
  const Buffer room = heap().allocate(std::min<std::uint64_t>(nominal, 1032 * size()) + 4 * kMiB);
  const bool is_bit_reversed = field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
  std::uint64_t total = 0;
  for (std::uint32_t block = 0; block < count; ++block) {
    const std::uint64_t start = TIFFGetStrileOffset(get(), block);
    const std::uint64_t length = TIFFGetStrileByteCount(get(), block);
    if (start > size() || length > size() - start) fail(ErrorCode::damaged, "TIFF: the file ends early");
    Bytes stored(length);
    read_->input.read(start, stored);
    if (is_bit_reversed) TIFFReverseBits(stored.data(), std::ssize(stored));
    std::size_t inflated = 0;
    if (libdeflate_zlib_decompress(inflater.get(), stored.data(), length, room.data(), room.size(),
                                   &inflated) != LIBDEFLATE_SUCCESS)
      fail(ErrorCode::damaged, "TIFF: {} {} has a bad code or checksum", is_tiled ? "tile" : "strip", block);
    total += inflated;
    if (total > 2 * needed + 64 * kMiB)
      fail(ErrorCode::damaged, "TIFF: its data holds far more than its pixels");
  }
  if (total != needed) TIFFSetField(get(), TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
}

void Libtiff::check(bool succeeded) const {
  if (read_error_) std::rethrow_exception(read_error_);
  if (succeeded && (!expects_pixels_ || message_[0] == 0)) return;
  std::string_view message = message_[0] != 0 ? message_.data() : "the file is broken";
  if (message.starts_with("file: ")) message.remove_prefix(6);
  // Any other way to fail a read has been thrown above.
  for (const std::string_view words :
       {"Can not read TIFF", "Cannot read TIFF", "Read error", "Seek error", "IO error"}) {
    if (message.starts_with(words)) message = "the file ends early";
  }
  if (message.starts_with("No space for") || message.starts_with("Out of memory")) throw std::bad_alloc();
  fail(written_ != nullptr ? ErrorCode::write_failed : ErrorCode::damaged, "TIFF: {}", message);
}

void Libtiff::note(const char* format, std::va_list arguments) {
  if (message_[0] == 0) std::vsnprintf(message_.data(), message_.size(), format, arguments);
}

void Libtiff::note_lost_tag(const char* format, std::va_list arguments) {
  std::array<char, 200> warning{};
  std::vsnprintf(warning.data(), warning.size(), format, arguments);
  const std::string_view words = warning.data();
  const std::size_t start = words.find('"') + 1;
  if (start == 0 || !words.ends_with("tag ignored")) return;
  const std::string_view name = words.substr(start, words.find('"', start) - start);
  const bool is_beyond_the_end = words.starts_with("IO error") || words.starts_with("Out of memory");
  const bool is_vital =
      name == "ColorMap" ||
      (is_beyond_the_end && (name == "ICC Profile" || name == "Tag 42113" || name.starts_with("GDALNoData")));
  auto& lost = is_vital ? lost_vital_tag_ : lost_tag_;
  if (lost[0] == 0 && (is_vital || is_beyond_the_end)) name.copy(lost.data(), lost.size() - 1);
}

tmsize_t Libtiff::read(thandle_t self, void* data, tmsize_t count) noexcept try {
  Libtiff& tiff = owner(self);
  const std::uint64_t start =
      std::min(tiff.position_ + (tiff.expects_pixels_ ? tiff.shift_ : 0), tiff.size());
  const std::span bytes(static_cast<std::uint8_t*>(data),
                        std::min<std::uint64_t>(count, tiff.size() - start));
  if (tiff.written_ != nullptr) {
    std::copy_n(tiff.written_->data() + start, bytes.size(), bytes.data());
  } else {
    tiff.read_->input.read(start, bytes);
  }
  tiff.position_ += bytes.size();
  return std::ssize(bytes);
} catch (...) {
  owner(self).read_error_ = std::current_exception();
  return -1;
}

tmsize_t Libtiff::write(thandle_t self, void* data, tmsize_t count) noexcept try {
  Libtiff& tiff = owner(self);
  if (tiff.written_ == nullptr) return -1;
  tiff.written_->resize(std::max(tiff.written_->size(), tiff.position_ + count));
  std::copy_n(static_cast<const std::uint8_t*>(data), count, tiff.written_->data() + tiff.position_);
  tiff.position_ += count;
  return count;
} catch (const std::bad_alloc&) {
  return -1;
}

toff_t Libtiff::seek(thandle_t self, toff_t offset, int whence) {
  Libtiff& tiff = owner(self);
  const std::uint64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tiff.position_ : tiff.size();
  return tiff.position_ = origin + offset;
}

}  // namespace warpline
