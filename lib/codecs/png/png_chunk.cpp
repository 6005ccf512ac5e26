#include "codecs/png/png_chunk.h"

#include <libdeflate.h>

#include "codecs/numbers.h"
#include "core/error.h"

namespace warpline {
namespace {

/// A chunk's length, type and checksum.
constexpr std::size_t kFrameBytes = 12;

}  // namespace

std::optional<PngChunk> PngChunk::take(ByteView& rest) {
  const std::size_t length = big_endian_at(rest, 0, 4);
  if (length + kFrameBytes > rest.size()) return std::nullopt;
  const PngChunk chunk{rest.first(length + kFrameBytes)};
  rest = rest.subspan(chunk.whole.size());
  return chunk;
}

std::string_view PngChunk::type() const {
  return as_text(whole.subspan(4, 4));
}

ByteView PngChunk::content() const {
  return whole.subspan(8, whole.size() - kFrameBytes);
}

bool PngChunk::is_sound() const {
  return read_number(whole, whole.size() - 4, 4, std::endian::big) ==
         libdeflate_crc32(0, &whole[4], whole.size() - 8);
}

ByteView PngChunk::sound_content() const {
  if (!is_sound()) fail(ErrorCode::damaged, "PNG: {}: CRC error", type());
  return content();
}

void append_chunk(Bytes& file, std::string_view type, std::initializer_list<ByteView> parts) {
  const std::size_t start = file.size();
  file.resize(start + 4);
  append(file, as_bytes(type));
  for (const ByteView part : parts) append(file, part);
  write_number(file, start, 4, std::endian::big, file.size() - start - 8);
  append_number(file, 4, std::endian::big, libdeflate_crc32(0, &file[start + 4], file.size() - start - 4));
}

Bytes png_numbers(std::initializer_list<std::int64_t> numbers) {
  Bytes bytes;
  for (const std::int64_t number : numbers) append_number(bytes, 4, std::endian::big, number);
  return bytes;
}

}  // namespace warpline
