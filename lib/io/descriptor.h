#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/buffer.h"

namespace warpline {

/// Owns a file descriptor; a negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  /// Returns false, with `errno` set, unless all was written.
  bool write(ByteView bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::write(number_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes = bytes.subspan(count);
    }
    return true;
  }
  /// The same at a place in the file, whose position stays.
  bool write_at(std::uint64_t offset, ByteView bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t count =
          ::pwrite(number_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) done += count;
    }
    return true;
  }

  /// Calls `take` with each block of the file in turn, wherever its position is. False, with `errno` set, if
  /// a read fails.
  template <typename Take>
  bool read_blocks(Take take) const {
    // A block stays in the CPU's cache between being read and being used.
    const Buffer block = heap().allocate(kMiB / 16);
    for (off_t offset = 0;;) {
      const ssize_t count = ::pread(number_, block.data(), block.size(), offset);
      if (count == 0 || (count < 0 && errno != EINTR)) return count == 0;
      if (count > 0) take(block.view().first(count));
      offset += count > 0 ? count : 0;
    }
  }
  /// Returns false, with `errno` set, if the system reports that written data was lost.
  bool close() { return !is_open() || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace warpline
