#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/descriptor.h"

namespace warpline {

/// A regular file, open for reading from any thread. Throws InputError.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  std::uint64_t size() const { return size_; }
  /// Fills all of `destination`.
  void read(std::uint64_t offset, std::span<std::uint8_t> destination) const;
  Buffer read_all(Allocator& memory) const;

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace warpline
