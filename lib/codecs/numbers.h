#pragma once

#include "core/byte_order.h"

namespace warpline {

// These two return the unsigned number in `width` bytes (at most 4) at `offset`, or 0 if they pass the end.

inline std::uint32_t big_endian_at(ByteView bytes, std::size_t offset, std::size_t width) {
  return read_number(bytes, offset, width, std::endian::big).value_or(0);
}

inline std::uint32_t little_endian_at(ByteView bytes, std::size_t offset, std::size_t width) {
  return read_number(bytes, offset, width, std::endian::little).value_or(0);
}

/// Returns the unsigned number that all the bytes make up. There are at most 8.
inline std::uint64_t wide_number(ByteView bytes, std::endian order) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value = value << 8U | bytes[order == std::endian::big ? i : bytes.size() - 1 - i];
  return value;
}

/// Appends the low `width` bytes of `value`.
inline void append_number(Bytes& bytes, std::size_t width, std::endian order, std::uint64_t value) {
  bytes.resize(bytes.size() + width);
  write_number(bytes, bytes.size() - width, width, order, value);
}

}  // namespace warpline
