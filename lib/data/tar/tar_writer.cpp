#include "data/tar/tar_writer.h"

#include "core/error.h"
#include "data/tar/tar_header.h"

namespace warpline {

std::unique_ptr<Sink> TarWriter::open(const Sample& sample) {
  if (!takes(sample)) return files_.open(sample);
  return has_failed_ ? nullptr : std::make_unique<SpoolSink>(to_.spool_bytes);
}

// This is all the work on a sample that need not be done in turn.
TarItem TarWriter::item_of(const Sample& sample, Ending& ending) const {
  const Member* member = sample.member;
  TarItem item{sample.kind, member != nullptr};
  if (member != nullptr) {
    item.member_name = sample.input->relative();
    item.key = hash_of(sample_key(item.member_name));
  }
  try {
    if (ending.is_committed) {
      item.files = static_cast<SpoolSink&>(*ending.sink).take_files();
    } else if (member != nullptr && sample.kind == Sample::Kind::companion && !ending.error) {
      InputFile content = sample.input->open();
      if (content.size() <= to_.spool_bytes) content = InputFile(content.read_all(heap()));
      item.link_target = member->link_target;
      if (!member->is_regular || !item.link_target.empty()) item.bare_header = bare_header(*member->header);
      if (member->is_regular) item.files.push_back({{.path = item.member_name}, std::move(content)});
    } else if (sample.kind == Sample::Kind::end_of_archive && to_.resume != nullptr && !ending.error &&
               !ending.is_cut_short) {
      item.sources = to_.resume->sources_of_archive(sample.input->open());
    }
    const std::shared_ptr<archive_entry> entry = member != nullptr    ? member->header
                                                 : item.files.empty() ? nullptr
                                                                      : entry_for(*sample.input);
    for (const SpoolSink::File& file : item.files)
      item.headers.push_back(file_header(*entry, file.output.path, file.content.size()));
  } catch (const std::exception&) {
    ending.error = current_input_error();
    ending.is_committed = false;
  }
  ending.sink.reset();
  to_.progress.advance(sample, ending);
  item.is_cut_short =
      ending.is_cut_short || (sample.kind == Sample::Kind::data && !ending.is_committed && !ending.error);
  item.result = result_of(sample, ending);
  const std::string archive = to_.outputs.archive_of(inputs_[sample.origin]) + "/";
  for (std::string& output : item.result.outputs) output.insert(0, archive);
  for (OutputDetails& details : item.result.results) details.path.insert(0, archive);
  return item;
}

void TarWriter::finish(const Sample& sample, Ending ending) {
  std::unique_ptr<TarItem> item;
  if (takes(sample)) {
    item = std::make_unique<TarItem>(item_of(sample, ending));
    waiting_bytes_ += item->bytes();
  } else {
    files_.finish(sample, std::move(ending));
  }
  // They are freed after the lock is let go.
  std::vector<std::unique_ptr<TarItem>> spent;
  std::unique_lock lock(mutex_);
  spent.swap(spent_);
  waiting_.put(sample.number, std::move(item));
  waiting_.drain(lock, [this](std::span<std::unique_ptr<TarItem>> ready) {
    for (std::unique_ptr<TarItem>& next : ready) {
      if (next) assemble(std::move(next));
    }
    if (assembly_) assembly_->pause();
  });
}

void TarWriter::assemble(std::unique_ptr<TarItem> item) {
  const std::uint64_t bytes = item->bytes();
  const bool is_last = !gathers() && item->kind == Sample::Kind::end_of_archive;
  TarAssembly& assembly =
      assembly_ ? *assembly_ : assembly_.emplace(to_, to_.outputs.archive_of(inputs_[item->result.index]));
  assembly.add(std::move(item));
  waiting_bytes_ -= bytes;
  if (gathers() && assembly.has_failed()) has_failed_ = true;
  if (is_last) return conclude();
  // Spent items are handed over in lots that hold little memory. One that no thread has taken is freed here.
  unfreed_bytes_ += bytes;
  if (unfreed_bytes_ < kMiB / 2) return;
  unfreed_bytes_ = 0;
  std::vector<std::unique_ptr<TarItem>> spent = assembly.take_spent();
  const std::lock_guard lock(mutex_);
  spent.swap(spent_);
}

void TarWriter::conclude() {
  if (assembly_) assembly_->conclude();
  assembly_.reset();
}

}  // namespace warpline
