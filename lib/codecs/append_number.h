#pragma once

#include "core/byte_order.h"

namespace warpline {

/// Appends the low `width` bytes of `value`.
inline void append_number(Bytes& bytes, std::size_t width, std::endian order, std::uint64_t value) {
  bytes.resize(bytes.size() + width);
  write_number(bytes, bytes.size() - width, width, order, value);
}

}  // namespace warpline
