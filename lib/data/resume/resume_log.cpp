#include "data/resume/resume_log.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "core/byte_order.h"
#include "core/error.h"
#include "core/paths.h"
#include "io/atomic_file.h"
#include "io/input_file.h"

namespace warpline {
namespace {

/// Holds the version of the format.
constexpr std::string_view kSuffix = ".v1.records";

/// Locks one byte far beyond the end of the file. On SMB a lock forbids reading or writing the bytes that it
/// covers, and `flock` covers them all.
bool lock(const Descriptor& file, short type, int command) {
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = off_t{1} << 62;
  range.l_len = 1;
  return ::fcntl(file.get(), command, &range) == 0;
}

bool is_still_at(const Descriptor& file, const std::string& path) {
  struct stat own {};
  const auto named = status_of(path);
  return ::fstat(file.get(), &own) != 0 || (named && named->id == FileId{own.st_dev, own.st_ino});
}

}  // namespace

std::vector<ResumeRecord> read_resume_records(const std::string& folder) {
  std::vector<ResumeRecord> records;
  list_folder(folder, [&](std::string_view name, unsigned char /*type*/) {
    if (!name.ends_with(kSuffix)) return;
    try {
      parse_records(as_text(InputFile(folder + std::string(name)).read_all(heap()).view()), records);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): its outputs are made again
    }
  });
  std::ranges::sort(records);
  return records;
}

ResumeLog::ResumeLog(const std::string& folder, std::string owner, const std::function<void()>& clean_up)
    : owner_(std::move(owner)), path_(fmt::format("{}{}{}", folder, owner_, kSuffix)) {
  create_folders(folder);
  // Another run may compact the file, and so replace it, before the lock is held.
  do {
    file_ = Descriptor(::open(path_.c_str(), O_CREAT | O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (!file_.is_open()) fail(ErrorCode::write_failed, "cannot write {}: {}", path_, errno_text());
    if (is_alone() && is_still_at(file_, path_)) clean_up();
    lock(file_, F_RDLCK, F_OFD_SETLKW);
  } while (!is_still_at(file_, path_));
}

// On a file system without locks, a run takes itself to be alone.
bool ResumeLog::is_alone() const {
  return lock(file_, F_WRLCK, F_OFD_SETLK) || (errno != EAGAIN && errno != EACCES);
}

void ResumeLog::append(std::span<const ResumeRecord> records) const {
  std::string text;
  for (const ResumeRecord& record : records) format_record(record, text);
  if (!file_.write(as_bytes(text))) fail(ErrorCode::write_failed, "cannot write {}: {}", path_, errno_text());
}

void ResumeLog::compact() const {
  if (!is_alone() || !is_still_at(file_, path_)) return;
  const Buffer content = InputFile(path_).read_all(heap());
  const std::string compacted = compacted_records(as_text(content.view()));
  if (compacted == as_text(content.view())) return;
  AtomicFile file(path_, {Replacing::known_own, owner_});
  file.append(as_bytes(compacted));
  file.commit();
}

}  // namespace warpline
