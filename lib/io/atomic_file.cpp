#include "io/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "core/error.h"
#include "core/paths.h"

namespace warpline {
namespace {

constexpr mode_t kFileMode = 0666;

std::string temporary_prefix(std::string_view owner) {
  return fmt::format(".warpline-{}.", owner);
}

/// Short, whatever the final name's length, and unique among machines that share a folder.
std::string temporary_name(const std::string& folder, std::string_view owner) {
  static const std::uint64_t process_tag =
      (std::uint64_t{std::random_device()()} << 32U) | static_cast<unsigned>(::getpid());
  static std::atomic<std::uint64_t> counter = 0;
  return fmt::format("{}{}{:x}-{:x}.tmp", folder, temporary_prefix(owner), process_tag, counter++);
}

/// An unnamed file gets its name through /proc.
bool can_link_unnamed() {
  static const bool has_proc = ::access("/proc/self/fd", X_OK) == 0;
  return has_proc;
}

}  // namespace

void create_folders(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(ErrorCode::write_failed, "cannot create the folder {}: {}", folder, error.message());
}

void remove_temporary_files(const std::string& folder, std::string_view owner) {
  const std::string prefix = temporary_prefix(owner);
  list_folder(folder, [&](std::string_view name, unsigned char /*type*/) {
    if (name.starts_with(prefix) && name.ends_with(".tmp")) ::unlink(as_folder(folder).append(name).c_str());
  });
}

AtomicFile::AtomicFile(std::string path, std::string_view owner, Staging staging)
    : path_(std::move(path)), folder_(folder_of(path_)), owner_(owner) {
  if (folder_.empty()) folder_ = "./";
  if (open(staging)) return;
  if (errno != ENOENT) fail_with_errno();
  create_folders(folder_);
  if (!open(staging)) fail_with_errno();
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

bool AtomicFile::open(Staging staging) {
  if (staging == Staging::unnamed_if_possible && can_link_unnamed()) {
    file_ = Descriptor(::open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kFileMode));
    if (file_.is_open() || errno == ENOENT) return file_.is_open();
  }
  std::string name = temporary_name(folder_, owner_);
  file_ = Descriptor(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kFileMode));
  if (file_.is_open()) temporary_ = std::move(name);
  return file_.is_open();
}

void AtomicFile::append(ByteView bytes) {
  if (!file_.write(bytes)) fail_with_errno();
}

void AtomicFile::truncate(std::uint64_t size) {
  const auto end = static_cast<off_t>(size);
  if (::ftruncate(file_.get(), end) != 0 || ::lseek(file_.get(), end, SEEK_SET) != end) fail_with_errno();
}

void AtomicFile::rewrite_start(ByteView bytes) {
  if (::lseek(file_.get(), 0, SEEK_SET) != 0) fail_with_errno();
  append(bytes);
}

bool AtomicFile::link_as(const std::string& name) const {
  const std::string source = temporary_.empty() ? fmt::format("/proc/self/fd/{}", file_.get()) : temporary_;
  return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool AtomicFile::would_replace() const {
  struct stat older {};
  if (::lstat(path_.c_str(), &older) != 0) return false;
  if (!S_ISREG(older.st_mode) && !S_ISLNK(older.st_mode))
    fail(ErrorCode::write_failed, "cannot write {}: something other than a file has that name", path_);
  return true;
}

AtomicFile::Commit AtomicFile::commit(bool overwrite) {
  // A network file system may report a full disk only on closing.
  if (!temporary_.empty() && !file_.close()) fail_with_errno();
  // A link never replaces anything. It also fails where there are no hard links, hence the look below.
  if (link_as(path_)) return Commit::created;
  if (!overwrite && is_taken(path_)) return Commit::refused;
  const bool exists = would_replace();
  if (temporary_.empty()) {
    std::string name = temporary_name(folder_, owner_);
    if (!link_as(name)) fail_with_errno();
    temporary_ = std::move(name);
  }
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail_with_errno();
  temporary_.clear();
  return exists ? Commit::replaced : Commit::created;
}

void AtomicFile::fail_with_errno() const {
  fail(ErrorCode::write_failed, "cannot write {}: {}", path_, errno_text());
}

}  // namespace warpline
