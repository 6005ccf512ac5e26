#include "data/files/file_writer.h"

#include <algorithm>

#include "core/error.h"
#include "core/paths.h"
#include "data/files/file_sink.h"

namespace warpline {

bool Destination::is_kept_out(const Input& input) const {
  return !options.overwrite && std::ranges::any_of(outputs.files_of(input), is_taken);
}

std::unique_ptr<Sink> FileWriter::open(const Sample& sample) {
  return to_.is_kept_out(*sample.input) ? nullptr : make_file_sink(to_.rules_for, to_.resume != nullptr);
}

void FileWriter::finish(const Sample& sample, Ending ending) {
  ending.sink.reset();
  if (defers_ && ending.error && is_out_of_memory(*ending.error)) {
    const std::lock_guard lock(mutex_);
    return deferred_.push_back(sample.origin);
  }
  const Sink::Receipt& receipt = ending.receipt;
  ending.is_committed = ending.is_committed && !(receipt.written.empty() && receipt.record.empty());
  if (const std::string spare = ending.is_committed ? to_.outputs.next_part_of(*sample.input) : "";
      !spare.empty() && is_taken(spare))
    ending.warnings.push_back(message("{} is left from an earlier run, whose table had more boxes", spare));
  to_.progress.advance(sample, ending);
  if (ending.is_committed && to_.resume != nullptr)
    to_.progress.keep_records([&] { to_.resume->record(ending.sources, receipt); });
  to_.progress.tell(result_of(sample, ending));
}

Indices FileWriter::take_deferred() {
  std::ranges::sort(deferred_);
  return std::move(deferred_);
}

void DryRunWriter::finish(const Sample& sample, Ending ending) {
  to_.progress.advance(sample, ending);
  InputResult result = result_of(sample, ending);
  if (!result.error && !to_.is_kept_out(*sample.input))
    result.outputs = to_.outputs.files_of(*sample.input, TransformFile::certain);
  for (const std::string& path : result.outputs) {
    OlderFile older(path);
    if (older.exists() && to_.rules_for(path).replacing != Replacing::known_own && !older.is_own())
      result.taken.push_back(path);
  }
  if (!result.error && to_.outputs.target() == Outputs::Target::standard_output) result.outputs = {"-"};
  to_.progress.tell(result);
}

}  // namespace warpline
