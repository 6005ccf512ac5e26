#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/digest.h"
#include "io/descriptor.h"

namespace warpline {

/// A regular file, open for reading from any thread. Copies share the one opening. Throws InputError.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  std::uint64_t size() const { return size_; }
  /// Fills all of `destination`.
  void read(std::uint64_t offset, std::span<std::uint8_t> destination) const;
  Buffer read_all(Allocator& memory) const;
  /// Of all that it holds.
  Digest digest() const;

 private:
  std::shared_ptr<const Descriptor> file_;
  std::uint64_t size_ = 0;
};

}  // namespace warpline
