#include "data/tar/tar_file.h"

#include <algorithm>

#include "data/tar/libarchive.h"
#include "io/standard_streams.h"

namespace warpline {
namespace {

constexpr std::size_t kWriteBytes = 4 * kMiB;

/// Writes one block, and returns its memory. Copies share the block, since `std::async` may make one in vain.
struct BlockWrite {
  /// This is null for standard output.
  AtomicFile* file;
  std::optional<AtomicFile::Reservation> place;
  std::shared_ptr<Bytes> block;

  Bytes operator()() const {
    if (place) {
      place->fill();
    } else {
      file != nullptr ? file->append(*block) : write_standard_output(*block);
    }
    return std::move(*block);
  }
};

}  // namespace

TarFile::TarFile(std::string path, const WriteRules& rules) : path_(std::move(path)), rules_(rules) {
  const Libarchive& lib = Libarchive::get();
  if (path_ != "-") file_ = std::make_unique<AtomicFile>(path_, rules_);
  archive_ = {lib.write_new(), lib.write_free};
  if (!archive_) throw std::bad_alloc();
  const auto take = [](archive*, void* self, const void* data, std::size_t size) -> la_ssize_t {
    TarFile& tar = *static_cast<TarFile*>(self);
    const auto* bytes = static_cast<const std::uint8_t*>(data);
    try {
      tar.filling_.insert(tar.filling_.end(), bytes, bytes + size);
    } catch (const std::bad_alloc&) {
      return ARCHIVE_FATAL;
    }
    tar.size_ += size;
    return static_cast<la_ssize_t>(size);
  };
  // GNU's format keeps names as bytes, at any length.
  check(lib.write_set_format_gnutar(archive_.get()) == ARCHIVE_OK &&
        lib.write_set_bytes_per_block(archive_.get(), 0) == ARCHIVE_OK &&
        lib.write_open(archive_.get(), this, nullptr, take, nullptr) == ARCHIVE_OK);
}

// The end marker that libarchive adds as it is freed is never flushed, so a reader of a pipe sees the cut.
TarFile::~TarFile() {
  for (const std::future<Bytes>& write : writes_) write.wait();
}

std::shared_ptr<archive_entry> TarFile::header_for(const Input& input) {
  const Libarchive& lib = Libarchive::get();
  std::shared_ptr<archive_entry> header(lib.entry_new(), lib.entry_free);
  if (!header) throw std::bad_alloc();
  struct stat status {};
  lib.entry_set_mtime(
      header.get(),
      !input.held && ::stat(input.path.c_str(), &status) == 0 ? status.st_mtime : ::time(nullptr), 0);
  lib.entry_set_perm(header.get(), 0644);
  return header;
}

void TarFile::add_file(archive_entry& header, const std::string& name, const InputFile& content) {
  const Libarchive& lib = Libarchive::get();
  lib.entry_copy_pathname(&header, name.c_str());
  lib.entry_copy_hardlink(&header, nullptr);
  lib.entry_set_filetype(&header, AE_IFREG);
  lib.entry_set_size(&header, static_cast<la_int64_t>(content.size()));
  check(lib.write_header(archive_.get(), &header) >= ARCHIVE_WARN);
  content.read_blocks([&](ByteView bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += kMiB) {
      const std::size_t count = std::min(kMiB, bytes.size() - at);
      check(std::cmp_equal(lib.write_data(archive_.get(), &bytes[at], count), count));
      if (filling_.size() >= kWriteBytes) flush();
    }
  });
  check(lib.write_finish_entry(archive_.get()) == ARCHIVE_OK);
  if (filling_.size() >= kWriteBytes) flush();
}

void TarFile::add_entry(archive_entry& header) {
  const Libarchive& lib = Libarchive::get();
  lib.entry_set_size(&header, 0);
  check(lib.write_header(archive_.get(), &header) >= ARCHIVE_WARN &&
        lib.write_finish_entry(archive_.get()) == ARCHIVE_OK);
  if (filling_.size() >= kWriteBytes) flush();
}

bool TarFile::remove(std::uint64_t start, std::uint64_t end) {
  if (file_) removed_.emplace_back(start, end);
  return file_ != nullptr;
}

void TarFile::flush_pipe() {
  if (file_) return;
  wait();
  write_standard_output(filling_);
  filling_.clear();
}

void TarFile::flush() {
  // In tmpfs, one thread that faults in the file's pages would set the rate of a GPU's run.
  constexpr std::size_t kMostFills = 4;
  const bool is_in_memory = file_ && file_->is_in_memory();
  Bytes spare = wait(is_in_memory ? kMostFills - 1 : 0);
  spare.clear();
  Bytes block = std::exchange(filling_, std::move(spare));
  if (block.empty()) return;
  std::optional<AtomicFile::Reservation> place;
  if (is_in_memory) place = file_->reserve(Buffer::borrow(block.data(), block.size()));
  const BlockWrite write{file_.get(), std::move(place), std::make_shared<Bytes>(std::move(block))};
  writes_.push_back(std::async(std::launch::async | std::launch::deferred, write));
}

Bytes TarFile::wait(std::size_t most_left) {
  Bytes spare;
  while (writes_.size() > most_left) {
    std::future<Bytes> oldest = std::move(writes_.front());
    writes_.pop_front();
    spare = oldest.get();
  }
  return spare;
}

std::unique_ptr<AtomicFile> TarFile::without_removed() {
  const InputFile whole = file_->content();
  auto kept = std::make_unique<AtomicFile>(path_, rules_);
  removed_.emplace_back(size_, size_);
  std::ranges::sort(removed_);
  std::uint64_t next = 0;
  for (const auto& [start, end] : removed_) {
    if (start > next)
      whole.part(next, start - next).read_blocks([&](ByteView block) { kept->append(block); });
    next = std::max(next, end);
  }
  return kept;
}

void TarFile::commit(Sink::Receipt& receipt, bool wants_digest) {
  check(Libarchive::get().write_close(archive_.get()) == ARCHIVE_OK);
  flush();
  wait();
  if (file_) {
    if (!removed_.empty()) file_ = without_removed();
    if (wants_digest) receipt.digests.push_back(file_->content().digest());
    file_->commit();
    receipt.replaced = file_->fate() == AtomicFile::Fate::replaced ? 1 : 0;
  }
  receipt.written.push_back({.path = path_});
}

void TarFile::check(bool is_fine) const {
  if (is_fine) return;
  const char* cause = Libarchive::get().error_string(archive_.get());
  fail(ErrorCode::write_failed, "cannot write {}: {}", path_, cause != nullptr ? cause : "out of memory");
}

}  // namespace warpline
