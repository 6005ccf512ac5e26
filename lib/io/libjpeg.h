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
  explicit ErrorTrap(ErrorCode code) : jpeg_error_mgr{}, code_(code) {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) { std::longjmp(static_cast<ErrorTrap*>(codec->err)->landing_, 1); };
    emit_message = [](j_common_ptr codec, int level) {
      auto& trap = *static_cast<ErrorTrap*>(codec->err);
      if (level >= 0) return;
      if (!trap.is_harmless()) trap.error_exit(codec);
      if (trap.warning_[0] == 0) trap.format_message(codec, trap.warning_.data());
    };
  }

  /// libjpeg leaves `calls` by longjmp, so nothing in it may need a destructor.
  template <typename Codec, typename Calls>
  void guard(Codec& codec, Calls calls) {
    if (setjmp(landing_) == 0) return calls();
    std::array<char, JMSG_LENGTH_MAX> message{};
    format_message(reinterpret_cast<j_common_ptr>(&codec), message.data());
    fail(error_code(), "JPEG: {}", message.data());
  }

  /// The first harmless warning since the last call, if any.
  std::string take_warning() { return std::exchange(warning_, {}).data(); }

 private:
  bool is_harmless() const {
    return msg_code == JWRN_EXTRANEOUS_DATA || msg_code == JWRN_JFIF_MAJOR || msg_code == JWRN_ADOBE_XFORM ||
           msg_code == JWRN_NOT_SEQUENTIAL || msg_code == JWRN_BOGUS_ICC;
  }

  ErrorCode error_code() const {
    if (msg_code == JERR_OUT_OF_MEMORY || msg_code == JERR_IMAGE_TOO_BIG) return ErrorCode::too_large;
    const bool unsupported = msg_code == JERR_BAD_PRECISION || msg_code == JERR_SOF_UNSUPPORTED ||
                             msg_code == JERR_CONVERSION_NOTIMPL || msg_code == JERR_FRACT_SAMPLE_NOTIMPL;
    return unsupported ? ErrorCode::unsupported : code_;
  }

  ErrorCode code_;
  std::jmp_buf landing_{};
  std::array<char, JMSG_LENGTH_MAX> warning_{};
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
