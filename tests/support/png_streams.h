#pragma once

#include <zlib.h>

#include "kernels/png/row_filter.h"
#include "tests/support/pictures.h"
#include "tests/support/png_files.h"

// Seeded PNGs for the tests of both devices, with streams from zlib and libdeflate in all their modes.

namespace warpline::test {

/// A mixture of bytes of few or many levels, runs, and copies from any distance.
inline Bytes any_compressible_bytes(Random& random, std::size_t size) {
  const int spread = one_of(random, {1, 3, 20, 128});
  const int longest = one_of(random, {0, 0, 8, 40, 600});
  Bytes bytes;
  while (bytes.size() < size) {
    for (int left = between(random, 1, 9); left > 0; --left)
      bytes.push_back(between(random, -spread, spread));
    const std::size_t distance = 1 + random() % std::min<std::size_t>(bytes.size(), 1U << random() % 17);
    for (int left = between(random, 0, longest); left > 0; --left)
      bytes.push_back(bytes[bytes.size() - distance]);
  }
  bytes.resize(size);
  return bytes;
}

/// Any bytes are a picture, once each row starts with a filter. Small ones make the predictors tie often.
inline Bytes any_filtered_rows(Random& random, const PlainPng& form) {
  Bytes rows = any_compressible_bytes(random, form.inflated_bytes());
  const int changes = one_of(random, {0, 10, 100});
  int filter = between(random, kUnfiltered, kPaeth);
  for (std::size_t at = 0; at < rows.size(); at += form.row_bytes() + 1) {
    if (between(random, 0, 99) < changes) filter = between(random, kUnfiltered, kPaeth);
    rows[at] = filter;
  }
  return rows;
}

/// It may have stored blocks, fixed codes, and the empty blocks that flushing leaves.
inline Bytes any_zlib_stream(Random& random, ByteView bytes) {
  if (between(random, 0, 3) == 0) return copy_of(zlib_stream_of(bytes, between(random, 0, 9)).view());
  z_stream zlib{};
  deflateInit2(
      &zlib, between(random, 0, 6), Z_DEFLATED, between(random, 9, 15), between(random, 7, 9),
      one_of(random, {Z_DEFAULT_STRATEGY, Z_DEFAULT_STRATEGY, Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED}));
  Bytes stream(2 * bytes.size() + 1024);
  zlib.next_out = stream.data();
  zlib.avail_out = stream.size();
  zlib.next_in = const_cast<std::uint8_t*>(bytes.data());
  for (int flushes = one_of(random, {0, 0, 3}); flushes >= 0; --flushes) {
    const auto left = static_cast<int>(bytes.size() - zlib.total_in);
    zlib.avail_in = flushes == 0 ? left : between(random, 0, left);
    deflate(&zlib, flushes == 0 ? Z_FINISH : one_of(random, {Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_BLOCK}));
  }
  stream.resize(zlib.total_out);
  deflateEnd(&zlib);
  return stream;
}

struct PngParts {
  PlainPng form;
  Bytes stream;
  std::size_t chunk_bytes;

  Bytes file() const { return png_file(form, stream, chunk_bytes); }
};

inline PngParts any_png(Random& random, int longest_side) {
  PlainPng form = kPngForms.at(random() % kPngForms.size());
  const auto side = [&] { return between(random, 1, one_of(random, {3, 20, longest_side, longest_side})); };
  form.size = {side(), side()};
  Bytes stream = any_zlib_stream(random, any_filtered_rows(random, form));
  const std::size_t chunk_bytes = one_of<std::size_t>(random, {1 + stream.size() / 30, 8192, 1 << 20});
  return {form, std::move(stream), chunk_bytes};
}

/// The chunks' checksums are right, so the damage reaches the stages. If the stream still inflates, half the
/// time its own checksum is made right too.
inline Bytes damaged_png(Random& random, PngParts png) {
  png.stream = damaged(random, png.stream);
  Bytes rows(png.form.inflated_bytes());
  if (between(random, 0, 1) == 0 && png.stream.size() > 6 &&
      libdeflate_deflate_decompress(new_inflater().get(), &png.stream[2], png.stream.size() - 6, rows.data(),
                                    rows.size(), nullptr) == LIBDEFLATE_SUCCESS) {
    write_number(png.stream, png.stream.size() - 4, 4, std::endian::big,
                 libdeflate_adler32(1, rows.data(), rows.size()));
  }
  return png.file();
}

/// Noise, or a picture with runs and repeats, in 8 or 16 bits and 1 to 4 channels.
inline Payload any_png_picture(Random& random, int longest_side) {
  const auto side = [&] { return between(random, 1, one_of(random, {3, 20, longest_side, longest_side})); };
  const Size size{side(), side()};
  const ElementType type = one_of(random, {ElementType::u8, ElementType::u8, ElementType::u16});
  const Layout layout = image_layout(type, size, between(random, 1, 4));
  Bytes samples = any_compressible_bytes(random, layout.bytes());
  const std::size_t pitch = samples.size() / size.height;
  const int kind = between(random, 0, 3);
  for (std::size_t at = pitch; at < samples.size(); ++at) {
    if (kind == 1) samples[at] += samples[at - pitch];
    if (kind == 2 && at / pitch % 16 > 2) samples[at] = samples[at - pitch];
  }
  return {layout, Buffer(std::move(samples))};
}

}  // namespace warpline::test
