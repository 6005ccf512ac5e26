#include "data/tar/tar_writer.h"

#include "core/error.h"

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
    item.header = member->header;
  }
  try {
    if (ending.is_committed) {
      item.files = static_cast<SpoolSink&>(*ending.sink).take_files();
      if (member == nullptr) item.header = TarFile::header_for(*sample.input);
    } else if (member != nullptr && sample.kind == Sample::Kind::companion && !ending.error) {
      InputFile content = sample.input->open();
      if (content.size() <= to_.spool_bytes) content = InputFile(content.read_all(heap()));
      item.link_target = member->link_target;
      if (member->is_regular) item.files.push_back({{.path = item.member_name}, std::move(content)});
    } else if (sample.kind == Sample::Kind::end_of_archive && to_.resume != nullptr && !ending.error &&
               !ending.is_cut_short) {
      item.sources = to_.resume->sources_of_archive(sample.input->open());
    }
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
  std::optional<TarItem> item;
  if (takes(sample)) {
    waiting_bytes_ += item.emplace(item_of(sample, ending)).bytes();
  } else {
    files_.finish(sample, std::move(ending));
  }

  std::unique_lock lock(mutex_);
  waiting_.emplace(sample.number, std::move(item));
  if (std::exchange(is_assembling_, true)) return;
  while (waiting_.contains(next_)) {
    std::vector<decltype(waiting_)::node_type> ready;
    for (; !waiting_.empty() && waiting_.begin()->first == next_; ++next_)
      ready.push_back(waiting_.extract(waiting_.begin()));
    lock.unlock();
    for (auto& node : ready) {
      if (std::optional<TarItem>& next = node.mapped()) assemble(std::move(*next));
    }
    ready.clear();
    if (assembly_) assembly_->pause();
    lock.lock();
  }
  is_assembling_ = false;
}

void TarWriter::assemble(TarItem item) {
  const std::uint64_t bytes = item.bytes();
  const bool is_last = !gathers() && item.kind == Sample::Kind::end_of_archive;
  TarAssembly& assembly =
      assembly_ ? *assembly_ : assembly_.emplace(to_, to_.outputs.archive_of(inputs_[item.result.index]));
  assembly.add(std::move(item));
  waiting_bytes_ -= bytes;
  if (gathers() && assembly.has_failed()) has_failed_ = true;
  if (is_last) conclude();
}

void TarWriter::conclude() {
  if (assembly_) assembly_->conclude();
  assembly_.reset();
}

}  // namespace warpline
