#pragma once

#include <span>

#include "core/buffer.h"

namespace warpline {

/// With no distance `value` is a byte. Else it is the length, from 3, of a copy of earlier bytes.
struct DeflateToken {
  static constexpr int kLongest = 258;
  static constexpr std::size_t kFarthest = 32768;

  std::uint16_t value;
  std::uint16_t distance;
};

/// Appends blocks of RFC 1951 to a stream, each with Huffman codes of its own.
class DeflateBlocks {
 public:
  explicit DeflateBlocks(Bytes& stream) : stream_(stream) {}

  /// The stream is whole after the last.
  void write(std::span<const DeflateToken> tokens, bool is_last);

 private:
  Bytes& stream_;
  /// The bits that do not fill a byte yet.
  std::uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
};

}  // namespace warpline
