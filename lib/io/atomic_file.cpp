#include "io/atomic_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "core/error.h"
#include "core/paths.h"

namespace warpline {
namespace {

constexpr mode_t kFileMode = 0666;
/// MADV_POPULATE_WRITE, which came with Linux 5.14 and which older headers lack.
constexpr int kPopulateWrite = 23;

std::size_t page_bytes() {
  return ::sysconf(_SC_PAGESIZE);
}

/// An unnamed file may have to get its name through /proc.
bool can_link_unnamed() {
  static const bool has_proc = ::access("/proc/self/fd", X_OK) == 0;
  return has_proc;
}

/// Some file systems have nothing to sync.
bool sync(const Descriptor& file) {
  return ::fsync(file.get()) == 0 || errno == EINVAL || errno == ENOTSUP;
}

Bytes bytes_at(const Descriptor& file, std::uint64_t offset, std::size_t count) {
  Bytes bytes(count);
  bytes.resize(std::max<ssize_t>(::pread(file.get(), bytes.data(), count, static_cast<off_t>(offset)), 0));
  return bytes;
}

}  // namespace

void create_folders(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(ErrorCode::write_failed, "cannot create the folder {}: {}", folder, error.message());
}

bool WriteRules::allow_replacing(OlderFile& older) const {
  return !older.exists() || replacing > Replacing::own || (replacing == Replacing::own && older.is_own());
}

AtomicFile::AtomicFile(std::string path, const WriteRules& rules)
    : path_(std::move(path)), folder_(folder_of(path_)), rules_(rules) {
  if (folder_.empty()) folder_ = "./";
  if (open()) return;
  if (errno != ENOENT) fail_with_errno();
  create_folders(folder_);
  if (!open()) fail_with_errno();
}

AtomicFile::~AtomicFile() {
  if (!hidden_.empty()) ::unlink(hidden_.c_str());
  drop_hidden_name();
}

bool AtomicFile::open() {
  if (!rules_.is_named && can_link_unnamed()) {
    file_ = Descriptor(::open(folder_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kFileMode));
    if (file_.is_open() || errno == ENOENT) return file_.is_open();
  }
  const auto held = permit();
  std::string name = hidden_name(folder_, rules_.owner);
  file_ = Descriptor(::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, kFileMode));
  if (file_.is_open()) take_hidden_name(std::move(name));
  return file_.is_open();
}

void AtomicFile::take_hidden_name(std::string name) {
  hidden_ = std::move(name);
  if (rules_.hidden != nullptr) rules_.hidden->add(hidden_);
}

void AtomicFile::drop_hidden_name() {
  if (rules_.hidden != nullptr && !hidden_.empty()) rules_.hidden->forget(hidden_);
  hidden_.clear();
}

std::shared_lock<std::shared_mutex> AtomicFile::permit() const {
  return rules_.hidden != nullptr ? rules_.hidden->permit() : std::shared_lock<std::shared_mutex>();
}

void AtomicFile::append(ByteView bytes) {
  // Each block is hashed while its copying has left it in the core's cache.
  constexpr std::size_t kBlockBytes = kMiB / 2;
  size_ += bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += kBlockBytes) {
    const ByteView block = bytes.subspan(at, std::min(kBlockBytes, bytes.size() - at));
    if (!file_.write(block)) fail_with_errno();
    if (stamper_) stamper_->add(block);
  }
}

bool AtomicFile::is_in_memory() {
  if (struct statfs disk{}; !is_in_memory_.has_value())
    is_in_memory_ = ::fstatfs(file_.get(), &disk) == 0 && disk.f_type == TMPFS_MAGIC;
  return *is_in_memory_;
}

AtomicFile::Reservation AtomicFile::reserve(Buffer bytes) {
  Reservation place;
  place.file_ = this;
  place.offset_ = std::exchange(size_, size_ + bytes.size());
  move_end();
  if (stamper_) stamper_->add(bytes.view());
  place.mapped_ = map(place.offset_, bytes.size());
  place.bytes_ = std::move(bytes);
  return place;
}

// Linux lets one thread at a time write to a file, but all of them fault in the pages of a mapping. That pays
// only in tmpfs: a disk is slower than one thread.
Buffer AtomicFile::map(std::uint64_t offset, std::size_t size) {
  constexpr std::size_t kWindowBytes = 32 * kMiB;
  if (!is_in_memory() || size > kWindowBytes) return {};
  if (offset < window_start_ || offset + size > window_start_ + window_.size()) {
    const std::uint64_t start = offset - offset % page_bytes();
    const std::size_t length = kWindowBytes + page_bytes();
    void* address =
        ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(start));
    if (address == MAP_FAILED) return {};
    window_ = {{static_cast<std::uint8_t*>(address), [length](void* mapped) { ::munmap(mapped, length); }},
               length};
    window_start_ = start;
  }
  return window_.part(offset - window_start_, size);
}

void AtomicFile::Reservation::fill() const {
  // Populating reports a full disk, which a plain store would meet as SIGBUS. A write then names the cause.
  if (const std::size_t lead = offset_ % page_bytes();
      mapped_.size() > 0 && ::madvise(mapped_.data() - lead, lead + mapped_.size(), kPopulateWrite) == 0) {
    std::memcpy(mapped_.data(), bytes_.data(), bytes_.size());
  } else if (!file_->file_.write_at(offset_, bytes_.view())) {
    file_->fail_with_errno();
  }
}

InputFile AtomicFile::content() const {
  auto copy = std::make_shared<const Descriptor>(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy->is_open()) fail_with_errno();
  return InputFile(std::move(copy), size_);
}

void AtomicFile::set_aside() {
  finish_writing();
  const auto held = permit();
  link_hidden();
  file_.close();
}

void AtomicFile::truncate(std::uint64_t size) {
  if (std::exchange(size_, size) == size) return;
  stamper_.reset();
  move_end();
}

// Gives the file the length `size_`, and makes the next write go there.
void AtomicFile::move_end() {
  const auto end = static_cast<off_t>(size_);
  if (::ftruncate(file_.get(), end) != 0 || ::lseek(file_.get(), end, SEEK_SET) != end) fail_with_errno();
}

void AtomicFile::rewrite_start(ByteView bytes) {
  if (stamper_) stamper_->rewrite_start(bytes);
  if (::lseek(file_.get(), 0, SEEK_SET) != 0 || !file_.write(bytes)) fail_with_errno();
}

void AtomicFile::check_can_commit(std::uint64_t offset) const {
  const OlderFile older(path_);
  // To tell whether a stamp still holds takes a pass over the file, which is left to the commit.
  if (rules_.replacing != Replacing::own || !older.is_regular() || older.has_stamp()) return;
  const Descriptor theirs(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const std::size_t count = std::min<std::uint64_t>(size_ - offset, kMiB);
  const bool is_empty = theirs.is_open() && bytes_at(theirs, 0, 1).empty();
  if (!is_empty && bytes_at(theirs, offset, count) != bytes_at(file_, offset, count)) older.refuse();
}

void AtomicFile::finish_writing() {
  if (std::exchange(is_finished_, true)) return;
  window_ = {};
  const std::optional<Digest> stamp = stamper_ ? stamper_->stamp() : stamp_of_content(file_);
  if (!stamp) fail_with_errno();
  stamp_ = *stamp;
  put_stamp(file_, stamp_);
  if (rules_.is_durable && !sync(file_)) fail_with_errno();
  // A file system may report a full disk only on closing. It does so for each descriptor, so a second one can
  // keep a file alive that has no name yet.
  Descriptor second(hidden_.empty() ? ::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0) : -1);
  if ((hidden_.empty() && !second.is_open()) || !file_.close()) fail_with_errno();
  file_ = std::move(second);
}

void AtomicFile::claim_name() {
  OlderFile older(path_);
  fate_ = older.exists() ? Fate::replaced : Fate::created;
  if (!older.exists()) return;
  if (!older.is_regular() && !older.is_link())
    fail(ErrorCode::write_failed, "cannot write {}: something other than a file has that name", path_);
  if (rules_.replacing == Replacing::nothing)
    fail(ErrorCode::exists, "{} appeared during the run, and `no_clobber` keeps it", path_);
  if (older.holds(size_, stamp_)) {
    fate_ = Fate::unchanged;
    if (rules_.replacing > Replacing::own) older.adopt(stamp_);
    return;
  }
  if (!rules_.allow_replacing(older)) older.refuse();
  const Descriptor reopened(file_.is_open() ? -1 : ::open(hidden_.c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor& file = file_.is_open() ? file_ : reopened;
  const bool is_users = rules_.replacing == Replacing::any && !older.is_own();
  if (!file.is_open() || !older.pass_rights_to(file) || (is_users && !sync(file))) fail_with_errno();
}

bool AtomicFile::link_as(const std::string& name) const {
  // From Linux 6.10 on anyone may link a descriptor directly. That spares the threads a walk through /proc,
  // in which they contend for the same entries.
  static std::atomic<bool> links_directly = true;
  if (hidden_.empty() && links_directly) {
    if (::linkat(file_.get(), "", AT_FDCWD, name.c_str(), AT_EMPTY_PATH) == 0) return true;
    if (errno != ENOENT && errno != EPERM && errno != EINVAL) return false;
    links_directly = false;
  }
  const std::string source = hidden_.empty() ? fmt::format("/proc/self/fd/{}", file_.get()) : hidden_;
  return ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

// False if something has the name. It never replaces that, except in a race on a file system that has neither
// hard links nor RENAME_NOREPLACE.
bool AtomicFile::try_to_create() {
  if (link_as(path_)) return true;
  if (errno == EEXIST) return false;
  if (hidden_.empty()) fail_with_errno();
  if (::renameat2(AT_FDCWD, hidden_.c_str(), AT_FDCWD, path_.c_str(), RENAME_NOREPLACE) == 0) {
    drop_hidden_name();
    return true;
  }
  if (is_taken(path_)) return false;
  replace();
  return true;
}

void AtomicFile::link_hidden() {
  if (!hidden_.empty()) return;
  std::string name = hidden_name(folder_, rules_.owner);
  if (!link_as(name)) fail_with_errno();
  take_hidden_name(std::move(name));
}

void AtomicFile::replace() {
  link_hidden();
  if (std::rename(hidden_.c_str(), path_.c_str()) != 0) fail_with_errno();
  drop_hidden_name();
}

// Whatever needs room on the disk comes first, since a new name can be taken back and a replaced file cannot.
void AtomicFile::publish(Group files) {
  std::vector<const AtomicFile*> created;
  try {
    for (AtomicFile* file : files) {
      if (file->fate_ == Fate::created && !file->try_to_create()) {
        file->claim_name();
        if (file->fate_ == Fate::created && !file->try_to_create())
          fail(ErrorCode::write_failed, "cannot write {}: another process keeps changing it", file->path_);
      }
      if (file->fate_ == Fate::created) created.push_back(file);
      if (file->fate_ == Fate::replaced) file->link_hidden();
    }
    for (AtomicFile* file : files) {
      if (file->fate_ == Fate::replaced) file->replace();
    }
  } catch (const std::exception&) {
    for (const AtomicFile* file : created) ::unlink(file->path_.c_str());
    throw;
  }
}

void AtomicFile::commit_together(Group files, bool is_index) {
  if (files.empty()) return;
  for (AtomicFile* file : files) file->finish_writing();
  // One file alone simply tries its name, which saves a look at a name that is nearly always free.
  for (AtomicFile* file : files.first(files.size() > 1 ? files.size() : 0)) file->claim_name();
  AtomicFile& last = *files.back();
  const auto held = last.permit();
  if (!is_index) return publish(files);

  const bool has_older = last.fate_ == Fate::replaced;
  const std::string aside = hidden_name(last.folder_, last.rules_.owner);
  if (has_older) last.link_hidden();
  if (has_older && std::rename(last.path_.c_str(), aside.c_str()) != 0) last.fail_with_errno();
  try {
    publish(files.first(files.size() - 1));
  } catch (const std::exception&) {
    if (has_older) std::rename(aside.c_str(), last.path_.c_str());
    throw;
  }
  if (has_older) ::unlink(aside.c_str());
  publish(files.last(1));
}

void AtomicFile::commit() {
  commit_together(std::array{this});
}

void AtomicFile::fail_with_errno() const {
  fail(ErrorCode::write_failed, "cannot write {}: {}", path_, errno_text());
}

}  // namespace warpline
