#include "data/files/file_sink.h"

#include <fmt/format.h>

#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "core/paths.h"
#include "data/files/transform_files.h"

namespace warpline {

void FileSink::begin(Contents contents) {
  if (paths_.empty()) {
    printed_record_ = contents.record.value_or("");
    return;
  }
  const std::size_t absent = paths_.size() - contents.results.size() - (contents.record ? 1 : 0);
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (i >= absent) {
      open(paths_[i]);
    } else if (is_taken(paths_[i])) {
      stale_paths_.push_back(std::move(paths_[i]));
    }
  }
  for (std::size_t i = 0; i < contents.results.size(); ++i) {
    if (const auto& array = contents.results[i]) append(i, as_bytes(npy_preamble(*array)));
  }
  if (contents.record) append(files_.size() - 1, as_bytes(*contents.record));
  transform_ = std::move(contents.transform);
}

void FileSink::open(const std::string& path) {
  files_.push_back(std::make_unique<AtomicFile>(path, rules_(path)));
  if (wants_digests_) digesters_.emplace_back();
}

void FileSink::append(std::size_t result, ByteView bytes) {
  files_[result]->append(bytes);
  if (wants_digests_) digesters_[result].add(bytes);
}

void FileSink::commit(Receipt& receipt) {
  receipt.record = std::move(printed_record_);
  try {
    const TransformUpdate update(transform_path_, format_, transform_, rules_);
    if (const auto& text = update.text()) {
      open(transform_path_);
      append(files_.size() - 1, as_bytes(*text));
    }
    AtomicFile::commit_together(files_);
    update.finish();
  } catch (const InputError& error) {
    // Under `--no-clobber` the input is skipped, as if the file had been there from the start.
    if (error.code() == ErrorCode::exists && rules_(files_.front()->path()).replacing == Replacing::nothing)
      return;
    throw;
  }
  for (const std::string& path : stale_paths_)
    receipt.warnings.push_back(fmt::format("{} is left from an earlier run", path));
  for (const auto& file : files_) {
    receipt.written.push_back(file->path());
    if (file->fate() == AtomicFile::Fate::replaced) ++receipt.replaced;
  }
  for (const Digester& digester : digesters_) receipt.digests.push_back(digester.digest());
}

}  // namespace warpline
