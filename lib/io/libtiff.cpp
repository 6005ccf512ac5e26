#include "io/libtiff.h"

#include <algorithm>
#include <cstdio>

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
  return module.starts_with("Fax");
}

}  // namespace

Libtiff::Libtiff(ByteView file) : read_(file) {
  open("r");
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
    if (!tiff.expects_pixels_ || tiff.message_[0] != 0 || module == nullptr) return 1;
    tiff.note(format, values);
    if (!tells_of_lost_pixels(module, tiff.message_.data())) tiff.message_ = {};
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  const TIFFMapFileProc map = [](thandle_t self, void** base, toff_t* size) {
    *base = const_cast<std::uint8_t*>(owner(self).read_.data());
    *size = owner(self).read_.size();
    return *size > 0 ? 1 : 0;
  };
  tiff_.reset(TIFFClientOpenExt(
      "file", mode, this, read, write, seek, [](thandle_t) { return 0; },
      [](thandle_t self) { return toff_t{owner(self).content().size()}; }, map,
      [](thandle_t, void*, toff_t) {}, options.get()));
  check(tiff_ != nullptr);
}

ByteView Libtiff::block(std::uint32_t tag) const {
  std::uint32_t size = 0;
  const std::uint8_t* data = nullptr;
  return TIFFGetField(get(), tag, &size, &data) == 1 ? ByteView(data, size) : ByteView();
}

void Libtiff::expect_pixels() {
  expects_pixels_ = true;
  message_ = {};
}

void Libtiff::check(bool succeeded) const {
  if (succeeded && (!expects_pixels_ || message_[0] == 0)) return;
  std::string_view message = message_[0] != 0 ? message_.data() : "the file is broken";
  if (message.starts_with("file: ")) message.remove_prefix(6);
  fail(written_ != nullptr ? ErrorCode::write_failed : ErrorCode::damaged, "TIFF: {}", message);
}

void Libtiff::note(const char* format, std::va_list arguments) {
  if (message_[0] == 0) std::vsnprintf(message_.data(), message_.size(), format, arguments);
}

tmsize_t Libtiff::read(thandle_t self, void* data, tmsize_t count) {
  Libtiff& tiff = owner(self);
  const ByteView rest = tiff.content().subspan(std::min(tiff.position_, tiff.content().size()));
  count = std::min<tmsize_t>(count, std::ssize(rest));
  std::copy_n(rest.data(), count, static_cast<std::uint8_t*>(data));
  tiff.position_ += count;
  return count;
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
  const std::uint64_t origin = whence == SEEK_SET   ? 0
                               : whence == SEEK_CUR ? tiff.position_
                                                    : tiff.content().size();
  return tiff.position_ = origin + offset;
}

}  // namespace warpline
