#pragma once

#include <tiffio.h>

#include <array>
#include <cstdarg>
#include <exception>
#include <memory>
#include <string>

#include "core/buffer.h"
#include "io/input_file.h"
#include "warpline/error.h"

namespace warpline {

/// The bytes of a TIFF that is read.
struct TiffFile {
  InputFile input;
  /// All of the input, if it lies in memory.
  Buffer bytes;
};

/// libtiff, with its errors as InputError.
class Libtiff {
 public:
  /// Reads the directory at that offset of `file`, which must outlive this, or with 0 the first. Its pixels
  /// are taken from `shift` bytes further on than the directory says.
  explicit Libtiff(const TiffFile& file, std::uint64_t directory = 0, std::uint64_t shift = 0);
  /// Writes into `file`, which must outlive this.
  Libtiff(Bytes& file, bool is_big_tiff);
  Libtiff(const Libtiff&) = delete;
  Libtiff& operator=(const Libtiff&) = delete;

  TIFF* get() const { return tiff_.get(); }

  /// The tag's value, or its default, or else `otherwise`. T must be the tag's own type.
  template <typename T>
  T field(std::uint32_t tag, T otherwise = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &otherwise);
    return otherwise;
  }
  template <typename... Values>
  void set(std::uint32_t tag, Values... values) const {
    check(TIFFSetField(get(), tag, values...) == 1);
  }
  /// A tag that is a count of bytes.
  ByteView block(std::uint32_t tag) const;

  /// A tag that libtiff may or may not know as text.
  std::string text(std::uint32_t tag) const;
  /// For a picture in strips, returns the bytes of all its planes once they are decompressed.
  std::uint64_t bytes_in_strips() const;
  /// The first tag whose value could not be read from the file, in libtiff's words; and the first of those
  /// without which the pixels would be misread.
  std::string_view lost_tag() const { return lost_tag_.data(); }
  std::string_view lost_vital_tag() const { return lost_vital_tag_.data(); }

  /// From now on any error fails `check`, and so does a codec's warning: they fill in what they lack.
  void expect_pixels();
  void check(bool succeeded) const;

 private:
  void open(const char* mode);
  std::uint64_t size() const { return written_ != nullptr ? written_->size() : read_->input.size(); }
  void check_deflated_blocks() const;
  void note(const char* format, std::va_list arguments);
  void note_lost_tag(const char* format, std::va_list arguments);

  static tmsize_t read(thandle_t self, void* data, tmsize_t count) noexcept;
  static tmsize_t write(thandle_t self, void* data, tmsize_t count) noexcept;
  static toff_t seek(thandle_t self, toff_t offset, int whence);

  const TiffFile* read_ = nullptr;
  std::uint64_t shift_ = 0;
  /// What a read has thrown, which cannot pass through libtiff.
  std::exception_ptr read_error_;
  Bytes* written_ = nullptr;
  std::uint64_t position_ = 0;
  bool expects_pixels_ = false;
  std::array<char, 200> message_{};
  std::array<char, 48> lost_tag_{};
  std::array<char, 48> lost_vital_tag_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace warpline
