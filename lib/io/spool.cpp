#include "io/spool.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.h"

namespace warpline {
namespace {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe): nothing sets the environment
  return folder != nullptr && *folder != 0 ? folder : "/tmp";
}

[[noreturn]] void fail_to_spool() {
  fail(ErrorCode::write_failed, "cannot write a temporary file in {}: {}; set TMPDIR, or raise `memory`",
       temporary_folder(), errno_text());
}

}  // namespace

void Spool::append(ByteView bytes) {
  if (!file_ && size_ + bytes.size() > memory_limit_) {
    std::string name = temporary_folder() + "/warpline-XXXXXX";
    auto file = std::make_shared<const Descriptor>(::mkostemp(name.data(), O_CLOEXEC));
    if (!file->is_open() || ::unlink(name.c_str()) != 0) fail_to_spool();
    file_ = std::move(file);
    write_at(0, std::exchange(memory_, {}));
  }
  if (file_) {
    write_at(size_, bytes);
  } else {
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
  }
  size_ += bytes.size();
}

void Spool::rewrite_start(ByteView bytes) {
  if (file_) return write_at(0, bytes);
  std::ranges::copy(bytes, memory_.begin());
}

void Spool::write_at(std::uint64_t offset, ByteView bytes) {
  if (!file_->write_at(offset, bytes)) fail_to_spool();
}

InputFile Spool::content() {
  return file_ ? InputFile(file_, size_) : InputFile(Buffer(std::move(memory_)));
}

}  // namespace warpline
