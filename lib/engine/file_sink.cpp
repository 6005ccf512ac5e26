#include "engine/file_sink.h"

#include <fmt/format.h>

#include "core/paths.h"
#include "io/byte_order.h"
#include "io/npy.h"

namespace warpline {

void FileSink::begin(Contents contents) {
  if (paths_.empty()) {
    printed_record_ = contents.record.value_or("");
    return;
  }
  const std::size_t absent = paths_.size() - contents.results.size() - (contents.record ? 1 : 0);
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (i >= absent) {
      auto file = std::make_unique<AtomicFile>(paths_[i], owner_);
      files_.push_back(
          {std::move(paths_[i]), std::move(file), owner_.empty() ? std::nullopt : std::optional(Digester())});
    } else if (is_taken(paths_[i])) {
      stale_paths_.push_back(std::move(paths_[i]));
    }
  }
  for (std::size_t i = 0; i < contents.results.size(); ++i) {
    if (const auto& array = contents.results[i]) append(i, as_bytes(npy_preamble(*array)));
  }
  if (contents.record) append(files_.size() - 1, as_bytes(*contents.record));
}

void FileSink::append(std::size_t result, ByteView bytes) {
  File& file = files_[result];
  file.file->append(bytes);
  if (file.digester) file.digester->add(bytes);
}

void FileSink::commit(Receipt& receipt) {
  receipt.record = std::move(printed_record_);
  for (const std::string& path : stale_paths_)
    receipt.warnings.push_back(fmt::format("{} is left from an earlier run", path));
  for (File& file : files_) {
    const AtomicFile::Commit commit = file.file->commit(overwrite_);
    if (commit == AtomicFile::Commit::replaced) ++receipt.replaced;
    if (commit == AtomicFile::Commit::refused) continue;
    receipt.written.push_back(std::move(file.path));
    if (file.digester) receipt.digests.push_back(file.digester->digest());
  }
}

}  // namespace warpline
