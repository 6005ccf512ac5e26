#include "app/record_file.h"

#include "app/console.h"
#include "core/error.h"
#include "core/paths.h"
#include "io/byte_order.h"

namespace warpline::app {

std::optional<std::string> RecordFile::file_behind(const std::string& path) {
  const auto status = status_of(path);
  if (path == "-" || (status && !status->is_regular)) return std::nullopt;
  return real_path_of(path);
}

RecordFile::RecordFile(const std::string& path) : path_(path) {
  const std::optional<std::string> file = file_behind(path);
  if (is_stdout(path)) {
    stream_.reset(stdout);
  } else if (!file || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
             path.starts_with("/proc/self/")) {
    stream_ = {std::fopen(path.c_str(), "a"), std::fclose};
    if (!stream_) refuse("cannot write {}: {}", path, errno_text());
  } else {
    try {
      file_.emplace(*file);
    } catch (const InputError& error) {
      throw UsageError(error.what());
    }
  }
}

void RecordFile::flush() {
  if (file_) {
    file_->append(as_bytes(pending_));
  } else if (std::fwrite(pending_.data(), 1, pending_.size(), stream_.get()) != pending_.size() ||
             std::fflush(stream_.get()) != 0) {
    fail(ErrorCode::write_failed, "cannot write {}: {}", path_, errno_text());
  }
  pending_.clear();
}

void RecordFile::write(std::string_view text) noexcept try {
  constexpr std::size_t kBlockBytes = 65536;
  if (failure_) return;
  pending_ += text;
  if (stream_ || pending_.size() >= kBlockBytes) flush();
} catch (const std::exception& error) {
  failure_ = error.what();
}

bool RecordFile::finish() {
  try {
    if (!failure_) flush();
    if (!failure_ && file_) file_->commit();
  } catch (const InputError& error) {
    failure_ = error.what();
  }
  if (failure_) log_error(*failure_);
  return !failure_;
}

}  // namespace warpline::app
