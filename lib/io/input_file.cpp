#include "io/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "core/error.h"

namespace warpline {

// O_NONBLOCK keeps a FIFO from hanging the run, and means nothing to a regular file.
InputFile::InputFile(const std::string& path)
    : file_(std::make_shared<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))) {
  struct stat status {};
  if (!file_->is_open() || ::fstat(file_->get(), &status) != 0)
    fail(ErrorCode::unreadable, "cannot open: {}", errno_text());
  if (!S_ISREG(status.st_mode)) fail(ErrorCode::unreadable, "not a regular file");
  size_ = status.st_size;
}

InputFile InputFile::part(std::uint64_t offset, std::uint64_t size) const {
  InputFile stretch = *this;
  stretch.start_ += offset;
  stretch.size_ = size;
  return stretch;
}

void InputFile::read(std::uint64_t offset, std::span<std::uint8_t> destination) const {
  if (destination.empty()) return;
  if (offset > size_ || destination.size() > size_ - offset) fail(ErrorCode::damaged, "the file ends early");
  offset += start_;
  if (!file_) {
    std::memcpy(destination.data(), memory_.data() + offset, destination.size());
    return;
  }
  while (!destination.empty()) {
    const ssize_t count =
        ::pread(file_->get(), destination.data(), destination.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(ErrorCode::unreadable, "cannot read: {}", errno_text());
    if (count == 0) fail(ErrorCode::damaged, "the file ends early");
    offset += count;
    destination = destination.subspan(count);
  }
}

Buffer InputFile::read_all(Allocator& memory) const {
  Buffer bytes = memory.allocate(size_);
  read(0, {bytes.data(), bytes.size()});
  return bytes;
}

void InputFile::read_blocks(const std::function<void(ByteView)>& take) const {
  if (!file_) return take(memory_.view().subspan(start_, size_));
  // A block stays in the CPU's cache between being read and being used.
  const Buffer block = heap().allocate(std::min<std::uint64_t>(size_, kMiB / 8));
  for (std::uint64_t offset = 0; offset < size_; offset += block.size()) {
    const std::span bytes(block.data(), std::min<std::uint64_t>(block.size(), size_ - offset));
    read(offset, bytes);
    take(bytes);
  }
}

Digest InputFile::digest() const {
  Digester digester;
  read_blocks([&](ByteView block) { digester.add(block); });
  return digester.digest();
}

}  // namespace warpline
