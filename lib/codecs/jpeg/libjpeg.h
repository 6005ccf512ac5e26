#pragma once

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <string>
#include <utility>

// jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "core/error.h"

// What reading and writing with libjpeg share.

namespace warpline::libjpeg {

/// Turns libjpeg's errors, and those of its warnings that mean lost pixels, into InputError.
class ErrorTrap : public jpeg_error_mgr {
 public:
  /// Bytes that libjpeg passed over on its way to a marker.
  struct Stray {
    std::size_t count = 0;
    /// Outside the file if the marker is one that libjpeg made up at its end.
    const std::uint8_t* end = nullptr;
  };

  explicit ErrorTrap(ErrorCode code) : jpeg_error_mgr{}, code_(code) {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) { std::longjmp(static_cast<ErrorTrap*>(codec->err)->landing_, 1); };
    emit_message = [](j_common_ptr codec, int level) {
      if (level < 0) static_cast<ErrorTrap*>(codec->err)->note_warning(codec);
    };
  }

  /// libjpeg leaves `calls` by longjmp, so nothing in it may need a destructor.
  template <typename Codec, typename Calls>
  void guard(Codec& codec, Calls calls) {
    if (setjmp(landing_) == 0) return calls();
    fail_with_message(reinterpret_cast<j_common_ptr>(&codec));
  }

  /// From now on the end of the file counts as an end marker, unless pixels are missing.
  void allow_missing_end() { allows_missing_end_ = true; }
  /// The first harmless warning since the last call, if any.
  std::string take_warning() { return std::exchange(warning_, {}).data(); }
  /// The longest run of stray bytes since the last call.
  Stray take_stray() { return std::exchange(stray_, {}); }

 private:
  void note_warning(j_common_ptr codec) {
    if (msg_code == JWRN_JPEG_EOF && allows_missing_end_) return;
    if (msg_code != JWRN_EXTRANEOUS_DATA && msg_code != JWRN_JFIF_MAJOR && msg_code != JWRN_ADOBE_XFORM &&
        msg_code != JWRN_NOT_SEQUENTIAL && msg_code != JWRN_BOGUS_ICC)
      error_exit(codec);
    if (const std::size_t count = msg_parm.i[0]; msg_code == JWRN_EXTRANEOUS_DATA && count > stray_.count)
      stray_ = {count, reinterpret_cast<j_decompress_ptr>(codec)->src->next_input_byte};
    if (warning_[0] == 0) format_message(codec, warning_.data());
  }

  [[noreturn]] void fail_with_message(j_common_ptr codec) const {
    const int number = msg_parm.i[0];
    switch (msg_code) {
      case JERR_OUT_OF_MEMORY:
        throw std::bad_alloc();
      case JERR_BAD_PRECISION:
        fail(ErrorCode::unsupported, "JPEG: its samples have precision {}, and only 8-bit files are read",
             number);
      case JERR_SOF_UNSUPPORTED:
        fail(ErrorCode::unsupported, "JPEG: the {} kind of the format is not read",
             number == 0xC3 || number == 0xCB ? "lossless" : "hierarchical");
      case JERR_CONVERSION_NOTIMPL:
        fail(ErrorCode::unsupported, "JPEG: its colour space is not read");
      case JERR_FRACT_SAMPLE_NOTIMPL:
        fail(ErrorCode::unsupported, "JPEG: colour that is subsampled by a fraction is not read");
      case JERR_EMPTY_IMAGE:
        if (const auto* jpeg = reinterpret_cast<j_decompress_ptr>(codec);
            codec->is_decompressor && jpeg->image_height == 0 && jpeg->image_width > 0)
          fail(ErrorCode::unsupported,
               "JPEG: a file that tells its height only after its pixels is not read");
        break;
      case JWRN_HIT_MARKER:
      case JWRN_MUST_RESYNC:
        if (allows_missing_end_) fail(code_, "JPEG: the file ends early, or its data is garbled");
        break;
      default:
        break;
    }
    std::array<char, JMSG_LENGTH_MAX> message{};
    format_message(codec, message.data());
    fail(msg_code == JERR_IMAGE_TOO_BIG ? ErrorCode::too_large : code_, "JPEG: {}", message.data());
  }

  ErrorCode code_;
  std::jmp_buf landing_{};
  bool allows_missing_end_ = false;
  std::array<char, JMSG_LENGTH_MAX> warning_{};
  Stray stray_;
};

/// Owns a jpeg_compress_struct or a jpeg_decompress_struct.
template <typename Struct>
struct Codec : Struct {
  explicit Codec(ErrorTrap& trap) : Struct{} { this->err = &trap; }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Struct*>(this))); }
};

/// libjpeg takes rows in groups; this many cover its tallest.
inline constexpr JDIMENSION kRowsAtOnce = 32;

inline std::array<JSAMPROW, kRowsAtOnce> row_pointers(std::uint8_t* pixels, std::size_t pitch,
                                                      JDIMENSION first, JDIMENSION height) {
  std::array<JSAMPROW, kRowsAtOnce> rows{};
  for (JDIMENSION i = 0; i < kRowsAtOnce; ++i) rows[i] = pixels + std::min(first + i, height - 1) * pitch;
  return rows;
}

}  // namespace warpline::libjpeg
