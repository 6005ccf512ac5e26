#include "codecs/png/png_plain.h"

#include <cstring>

#include "codecs/png/png_chunk.h"
#include "codecs/png/png_unfilter.h"
#include "codecs/zlib_streams.h"
#include "core/byte_order.h"
#include "kernels/png/row_filter.h"

namespace warpline {
namespace {

std::size_t pixel_chunk_bytes(const PngChunks& chunks) {
  std::size_t bytes = 0;
  for (const ByteView run : chunks.pixel_runs()) bytes += run.size();
  return bytes;
}

/// Copies the content of all IDAT chunks into `room`, and returns it. It is empty if a checksum is wrong.
ByteView joined_pixel_chunks(const PngChunks& chunks, std::uint8_t* room) {
  std::uint8_t* end = room;
  for (ByteView run : chunks.pixel_runs()) {
    while (const std::optional<PngChunk> chunk = PngChunk::take(run)) {
      if (!chunk->is_sound()) return {};
      end = std::ranges::copy(chunk->content(), end).out;
    }
  }
  return {room, end};
}

/// Whether the stream gives exactly these bytes, with the right checksum, and ends there.
bool inflate_exactly(ByteView stream, std::span<std::uint8_t> bytes) {
  std::size_t read = 0;
  return libdeflate_zlib_decompress_ex(new_inflater().get(), stream.data(), stream.size(), bytes.data(),
                                       bytes.size(), &read, nullptr) == LIBDEFLATE_SUCCESS &&
         read == stream.size();
}

/// Gives each sample of fewer than 8 bits a byte, and multiplies it by `scale`.
template <unsigned kBits>
void unpack_row(const std::uint8_t* __restrict__ row, std::size_t count, std::uint8_t scale,
                std::uint8_t* __restrict__ samples) {
  constexpr unsigned kPerByte = 8 / kBits;
  const auto sample = [&](std::size_t byte, unsigned place) {
    return static_cast<std::uint8_t>((row[byte] >> (8 - kBits * (place + 1)) & ((1U << kBits) - 1)) * scale);
  };
  const std::size_t whole = count / kPerByte;
  for (std::size_t byte = 0; byte < whole; ++byte) {
    for (unsigned place = 0; place < kPerByte; ++place)
      samples[byte * kPerByte + place] = sample(byte, place);
  }
  for (unsigned place = 0; place < count % kPerByte; ++place)
    samples[whole * kPerByte + place] = sample(whole, place);
}

/// Returns the end of what it has written.
std::uint8_t* put_samples(const PlainPng& png, const std::uint8_t* row, std::uint8_t* samples) {
  const std::size_t count = png.size.width * png.channels;
  if (png.bits == 16) {
    std::memcpy(samples, row, 2 * count);
    swap_bytes({samples, 2 * count}, 2);
    return samples + 2 * count;
  }
  const std::uint8_t scale = png.is_indexed ? 1 : 255 / ((1 << png.bits) - 1);
  if (png.bits == 8) std::memcpy(samples, row, count);
  if (png.bits == 4) unpack_row<4>(row, count, scale, samples);
  if (png.bits == 2) unpack_row<2>(row, count, scale, samples);
  if (png.bits == 1) unpack_row<1>(row, count, scale, samples);
  return samples + count;
}

}  // namespace

std::size_t plain_png_scratch_bytes(const PlainPng& png, const PngChunks& chunks) {
  return png.row_bytes() + png.inflated_bytes() + pixel_chunk_bytes(chunks);
}

bool read_plain_png(const PlainPng& png, const PngChunks& chunks, std::uint8_t* destination) {
  // This holds the row of zeros that the filters assume above a picture, then the rows, then their stream.
  const Buffer scratch = heap().allocate(plain_png_scratch_bytes(png, chunks));
  const std::span inflated(scratch.data() + png.row_bytes(), png.inflated_bytes());
  if (!inflate_exactly(joined_pixel_chunks(chunks, inflated.data() + inflated.size()), inflated))
    return false;
  std::fill(scratch.data(), inflated.data(), 0);

  FilteredRows rows{inflated.data() + 1, png.size.height, static_cast<std::ptrdiff_t>(png.row_bytes()),
                    divide_up(png.channels * png.bits, 8)};
  for (std::int64_t y = 0; y < rows.count; ++y) {
    if (rows.filter(y) > kPaeth) return false;
  }
  while (true) {
    const std::int64_t done = unfilter_some(rows);
    for (std::int64_t y = 0; y < done; ++y) destination = put_samples(png, rows.row(y), destination);
    if ((rows.count -= done) == 0) return true;
    rows.first = rows.row(done);
  }
}

}  // namespace warpline
