#include "data/tar/tar_file.h"

#include <algorithm>
#include <array>

#include "data/tar/member.h"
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
  if (path_ != "-") file_ = std::make_unique<AtomicFile>(path_, rules_);
}

// Only `commit` adds the end marker, so a reader of a pipe sees that any other archive is cut short.
TarFile::~TarFile() {
  for (const std::future<Bytes>& write : writes_) write.wait();
}

void TarFile::add(ByteView header, const InputFile& content) {
  append(header);
  content.read_blocks([this](ByteView bytes) { append(bytes); });
  append_zeros(round_up<std::uint64_t>(size_, kTarBlockBytes) - size_);
}

void TarFile::append(ByteView bytes) {
  size_ += bytes.size();
  for (std::size_t count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    count = std::min(bytes.size(), kWriteBytes - filling_.size());
    filling_.insert(filling_.end(), bytes.data(), bytes.data() + count);
    if (filling_.size() == kWriteBytes) flush();
  }
}

void TarFile::append_zeros(std::size_t count) {
  static constexpr std::array<std::uint8_t, 2 * kTarBlockBytes> kZeros{};
  append(std::span(kZeros).first(count));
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
  append_zeros(2 * kTarBlockBytes);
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

}  // namespace warpline
