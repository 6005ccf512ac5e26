#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/buffer.h"

namespace warpline {

static_assert(std::endian::native == std::endian::little, "the codecs assume a little-endian machine");

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// Returns the unsigned number in `width` bytes (at most 4) at `offset`, or nothing if they pass the end.
inline std::optional<std::uint32_t> read_number(ByteView bytes, std::size_t offset, std::size_t width,
                                                std::endian order) {
  if (offset > bytes.size() || width > bytes.size() - offset) return std::nullopt;
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < width; ++i)
    value = (value << 8U) | bytes[offset + (order == std::endian::big ? i : width - 1 - i)];
  return value;
}

/// Stores the low `width` bytes of `value` at `offset`, which must lie within `bytes`.
inline void write_number(std::span<std::uint8_t> bytes, std::size_t offset, std::size_t width,
                         std::endian order, std::uint64_t value) {
  for (std::size_t i = 0; i < width; ++i, value >>= 8U)
    bytes[offset + (order == std::endian::big ? width - 1 - i : i)] = static_cast<std::uint8_t>(value);
}

inline void append(Bytes& bytes, ByteView more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

inline Bytes copy_of(ByteView bytes) {
  return {bytes.begin(), bytes.end()};
}

/// Reverses each group of `width` bytes.
inline void swap_bytes(std::span<std::uint8_t> bytes, std::size_t width) {
  for (std::size_t at = 0; at < bytes.size(); at += width) std::ranges::reverse(bytes.subspan(at, width));
}

}  // namespace warpline
