#pragma once

#include <png.h>

#include <array>
#include <cstring>

#include "codecs/png/png_chunk.h"
#include "codecs/png/png_plain.h"
#include "codecs/zlib_streams.h"
#include "core/byte_order.h"

// PNGs of every plain form, and what libpng and our own reader make of them.

namespace warpline::test {

/// Each colour type in each of its depths, without a size.
inline constexpr auto kPngForms = std::to_array<PlainPng>({{{}, 1, 1, false},
                                                           {{}, 1, 2, false},
                                                           {{}, 1, 4, false},
                                                           {{}, 1, 8, false},
                                                           {{}, 1, 16, false},
                                                           {{}, 1, 1, true},
                                                           {{}, 1, 2, true},
                                                           {{}, 1, 4, true},
                                                           {{}, 1, 8, true},
                                                           {{}, 2, 8, false},
                                                           {{}, 2, 16, false},
                                                           {{}, 3, 8, false},
                                                           {{}, 3, 16, false},
                                                           {{}, 4, 8, false},
                                                           {{}, 4, 16, false}});

/// The stream is cut into IDAT chunks of `chunk_bytes`.
inline Bytes png_file(const PlainPng& form, ByteView stream, std::size_t chunk_bytes) {
  constexpr std::array<std::uint8_t, 4> kTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                                  PNG_COLOR_TYPE_RGBA};
  const std::uint8_t type = form.is_indexed ? PNG_COLOR_TYPE_PALETTE : kTypes.at(form.channels - 1);
  Bytes file = copy_of(as_bytes(kPngSignature));
  append_chunk(file, "IHDR",
               {png_numbers({form.size.width, form.size.height}),
                Bytes{static_cast<std::uint8_t>(form.bits), type, 0, 0, 0}});
  if (form.is_indexed) {
    Bytes colors(3 << form.bits);
    for (std::size_t i = 0; i < colors.size(); ++i) colors[i] = 7 * i + i / 256;
    append_chunk(file, "PLTE", {colors});
  }
  for (std::size_t at = 0; at < stream.size(); at += chunk_bytes)
    append_chunk(file, "IDAT", {stream.subspan(at, std::min(chunk_bytes, stream.size() - at))});
  append_chunk(file, "IEND", {});
  return file;
}

inline Bytes room_for_samples(const PlainPng& form) {
  return Bytes(form.size.width * form.size.height * form.channels * (form.bits == 16 ? 2 : 1));
}

inline std::optional<Bytes> read_plainly(const PlainPng& form, ByteView file) {
  Bytes samples = room_for_samples(form);
  return read_plain_png(form, PngChunks(file), samples.data()) ? std::optional(samples) : std::nullopt;
}

/// The result is unset if libpng has an error or a warning about the pixel data.
inline std::optional<Bytes> read_by_libpng(const PlainPng& form, ByteView file) {
  Bytes samples = room_for_samples(form);
  const png_error_ptr on_error = [](png_structp png, png_const_charp) { png_longjmp(png, 1); };
  const png_error_ptr on_warning = [](png_structp png, png_const_charp message) {
    if (std::string_view(message).starts_with("IDAT")) png_longjmp(png, 1);
  };
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &file, [](png_structp reader, png_bytep bytes, std::size_t count) {
    ByteView& rest = *static_cast<ByteView*>(png_get_io_ptr(reader));
    if (count > rest.size()) png_error(reader, "the file ends");
    std::memcpy(bytes, rest.data(), count);
    rest = rest.subspan(count);
  });
  const auto read = [&] {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    png_read_info(png, info);
    if (!form.is_indexed && form.bits < 8) png_set_expand_gray_1_2_4_to_8(png);
    png_set_packing(png);
    png_set_swap(png);
    const std::size_t pitch = samples.size() / form.size.height;
    for (std::size_t at = 0; at < samples.size(); at += pitch) png_read_row(png, &samples[at], nullptr);
    return true;
  };
  const bool is_read = read();
  png_destroy_read_struct(&png, &info, nullptr);
  return is_read ? std::optional(samples) : std::nullopt;
}

}  // namespace warpline::test
