#pragma once

#include "io/input_file.h"

namespace warpline {

/// Holds bytes that arrive in a row until they can be used: in memory up to a limit, and beyond it in a
/// nameless file in TMPDIR. Its calls throw InputError.
class Spool {
 public:
  explicit Spool(std::size_t memory_limit) : memory_limit_(memory_limit) {}

  std::uint64_t size() const { return size_; }
  void append(ByteView bytes);
  void rewrite_start(ByteView bytes);
  /// All that it holds. Nothing may be added afterwards, unless the limit is 0.
  InputFile content();

 private:
  void write_at(std::uint64_t offset, ByteView bytes);

  std::size_t memory_limit_;
  Bytes memory_;
  std::shared_ptr<const Descriptor> file_;
  std::uint64_t size_ = 0;
};

}  // namespace warpline
