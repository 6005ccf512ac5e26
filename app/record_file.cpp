#include "app/record_file.h"

#include "app/console.h"
#include "codecs/formats.h"
#include "core/byte_order.h"
#include "core/error.h"
#include "core/paths.h"
#include "io/input_file.h"

namespace warpline::app {
namespace {

bool is_inherited(const std::string& path) {
  return RecordFile::is_stdout(path) || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/");
}

/// Tells a record from warpline's other JSON, and from a user's. A disk may hold no stamps, and yet a command
/// must be able to write its own record again.
bool starts_as_a_record(const std::string& path) {
  constexpr std::size_t kLongestStart = 32768;
  const InputFile file(path);
  Bytes start(std::min<std::size_t>(file.size(), kLongestStart));
  file.read(0, start);
  const std::string_view line = as_text(start).substr(0, as_text(start).find('\n'));
  constexpr std::array<std::array<std::string_view, 2>, 3> kKeys = {
      {{"input", "outputs"}, {"device", "threads"}, {"displayTimeUnit", "traceEvents"}}};
  return start.empty() || std::ranges::any_of(kKeys, [&](const auto& keys) {
           return line.starts_with(fmt::format(R"({{"version": 1, "{}": )", keys[0])) &&
                  line.find(fmt::format(R"(, "{}": )", keys[1])) != std::string_view::npos;
         });
}

}  // namespace

void RecordFile::check_name(const std::string& path, bool may_overwrite) try {
  const std::optional<std::string> file = file_behind(path);
  if (!file || is_inherited(path)) return;
  if (is_data_extension(extension_of(path)) || is_data_extension(extension_of(*file)))
    refuse("{} has the name of an image or an array, and a record is JSON; name it as in report.jsonl", path);
  OlderFile older(*file);
  if (!older.exists() || may_overwrite) return;
  if (!starts_as_a_record(*file))
    fail(ErrorCode::exists, "{} exists, and is no record; add --overwrite to replace it", path);
  if (older.has_stamp() && !older.is_own()) older.refuse();
} catch (const InputError& error) {
  refuse("cannot write the record {}: {}", path, error.what());
}

std::optional<std::string> RecordFile::file_behind(const std::string& path) {
  const auto status = status_of(path);
  if (path == "-" || (status && !status->is_regular)) return std::nullopt;
  return real_path_of(path);
}

RecordFile::RecordFile(const std::string& path) : path_(path) {
  const std::optional<std::string> file = file_behind(path);
  if (is_stdout(path)) {
    stream_.reset(stdout);
  } else if (!file || is_inherited(path)) {
    stream_ = {std::fopen(path.c_str(), "a"), std::fclose};
    if (!stream_) refuse("cannot write {}: {}", path, errno_text());
  } else {
    try {
      file_.emplace(*file, WriteRules{Replacing::any});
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
