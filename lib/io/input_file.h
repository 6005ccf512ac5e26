#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "core/digest.h"
#include "io/descriptor.h"

namespace warpline {

/// The bytes of one input, open for reading from any thread: a regular file, a stretch of one, or memory.
/// Copies share the one opening. Its calls throw InputError.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  explicit InputFile(std::shared_ptr<const Descriptor> file, std::uint64_t size)
      : file_(std::move(file)), size_(size) {}
  explicit InputFile(Buffer bytes) : memory_(std::move(bytes)), size_(memory_.size()) {}

  std::uint64_t size() const { return size_; }
  /// Where it starts in the file or the memory that it is a stretch of.
  std::uint64_t start() const { return start_; }
  /// A stretch that lies inside this one, such as a member of an archive.
  InputFile part(std::uint64_t offset, std::uint64_t size) const;
  /// Fills all of `destination`.
  void read(std::uint64_t offset, std::span<std::uint8_t> destination) const;
  Buffer read_all(Allocator& memory) const;
  /// Calls `take` with each block in turn.
  void read_blocks(const std::function<void(ByteView)>& take) const;
  Digest digest() const;

 private:
  std::shared_ptr<const Descriptor> file_;
  /// It holds the bytes where there is no `file_`.
  Buffer memory_;
  std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace warpline
