#include "io/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "core/error.h"

namespace warpline {
namespace {

/// Tells whether to try a failed call again, and waits if so. Some parents, such as Node, pass on pipes that
/// do not block.
bool waited_for(int stream, short event) {
  pollfd watched{stream, event, 0};
  return errno == EINTR || (errno == EAGAIN && (::poll(&watched, 1, -1) >= 0 || errno == EINTR));
}

}  // namespace

std::size_t read_standard_input(std::span<std::uint8_t> destination) {
  for (;;) {
    if (const ssize_t count = ::read(STDIN_FILENO, destination.data(), destination.size()); count >= 0)
      return count;
    if (!waited_for(STDIN_FILENO, POLLIN)) fail(ErrorCode::unreadable, "cannot read: {}", errno_text());
  }
}

std::optional<InputFile> standard_input_as_file() {
  auto file = std::make_shared<const Descriptor>(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  struct stat status {};
  if (::fstat(file->get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const off_t start = std::clamp<off_t>(::lseek(file->get(), 0, SEEK_CUR), 0, status.st_size);
  return InputFile(std::move(file), status.st_size).part(start, status.st_size - start);
}

void write_standard_output(ByteView bytes) {
  while (!bytes.empty()) {
    if (const ssize_t count = ::write(STDOUT_FILENO, bytes.data(), bytes.size()); count >= 0) {
      bytes = bytes.subspan(count);
    } else if (!waited_for(STDOUT_FILENO, POLLOUT)) {
      fail(ErrorCode::write_failed, "cannot write to standard output: {}", errno_text());
    }
  }
}

}  // namespace warpline
