#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "core/buffer.h"

namespace warpline {

/// Lays tables end to end, so that one copy takes them all to a device.
class TableBlob {
 public:
  /// Returns the table's offset.
  template <typename T>
  std::size_t append(const std::vector<T>& table) {
    const std::size_t offset = round_up<std::size_t>(bytes_.size(), 16);
    bytes_.resize(offset + table.size() * sizeof(T));
    if (!table.empty()) std::memcpy(&bytes_[offset], table.data(), table.size() * sizeof(T));
    return offset;
  }

  ByteView bytes() const { return bytes_; }

  /// Returns the table at `offset` in the copy of a blob at `base`.
  template <typename T>
  static const T* at(const void* base, std::size_t offset) {
    return reinterpret_cast<const T*>(static_cast<const std::uint8_t*>(base) + offset);
  }

 private:
  Bytes bytes_;
};

}  // namespace warpline
