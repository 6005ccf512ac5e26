#include "engine/file_workload.h"

#include <algorithm>

#include "core/error.h"
#include "core/paths.h"
#include "engine/file_sink.h"
#include "engine/inputs.h"

namespace warpline {

using Status = InputResult::Status;

FileWorkload::FileWorkload(const RunPlan& run, const std::vector<Input>& inputs, Indices left, Tally& tally)
    : run_(run), inputs_(inputs), left_(std::move(left)), tally_(tally) {
  if (run.options.stack && !run.options.dry_run) stack_.emplace(run.outputs.paths_of({}), left_.size());
}

std::unique_ptr<Job> FileWorkload::open(std::size_t index) {
  const Input& input = inputs_[left_[index]];
  if (input.error != 0) throw error_of(input);
  std::vector<std::string> paths = run_.outputs.paths_of(input);
  if (run_.options.dry_run || is_kept_out(paths) || (stack_ && stack_->is_spoilt())) return nullptr;
  const std::string_view owner = run_.resume != nullptr ? run_.resume->owner() : "";
  return std::make_unique<FileJob>(
      run_, input,
      stack_ ? stack_->sink_for(input.path)
             : std::make_unique<FileSink>(std::move(paths), run_.options.overwrite, owner));
}

void FileWorkload::finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) {
  const Input& input = inputs_[left_[index]];
  FileJob::Notes notes = job ? static_cast<FileJob&>(*job).take_notes() : FileJob::Notes();
  job.reset();
  Sink::Receipt& receipt = notes.receipt;
  const bool is_done = outcome.committed && !(receipt.written.empty() && receipt.record.empty());
  tally_.advance(notes, is_done);
  if (is_done && stack_) return rows_.push_back({left_[index], std::move(notes.warnings)});
  if (is_done && run_.resume != nullptr)
    tally_.keep_records([&] { run_.resume->record(input, notes.sources, receipt); });

  InputResult result{left_[index],
                     input.path,
                     is_done ? Status::ok : Status::skipped,
                     std::move(receipt.written),
                     outcome.error,
                     std::move(notes.warnings),
                     std::move(receipt.record)};
  if (outcome.error) {
    result.status = Status::failed;
  } else if (run_.options.dry_run && input.error == 0) {
    result.outputs = run_.outputs.paths_of(input);
    if (is_kept_out(result.outputs)) result.outputs.clear();
  }
  // What spoilt a stack fails one input, and not all that then came to it.
  if (stack_ && outcome.error && outcome.error->code() == ErrorCode::write_failed &&
      has_told_of_spoiling_.exchange(true))
    result = {result.index, input.path, Status::skipped};
  if (result.status == Status::skipped || (outcome.error && run_.options.fail_fast)) was_cut_short_ = true;
  tally_.tell(result);
}

void FileWorkload::conclude(BatchSummary& summary) {
  if (!stack_) return;
  Sink::Receipt receipt;
  try {
    if (!was_cut_short_ || stack_->is_spoilt()) stack_->commit(run_.options.overwrite, receipt);
  } catch (const InputError& error) {
    summary.stack_failure = error;
  }
  summary.replaced += receipt.replaced;
  if (receipt.written.empty() && !rows_.empty() && !summary.stack_failure)
    tally_.warn("the run stopped early, so no stack is written");
  for (const std::string& path : stack_->array_paths()) {
    if (receipt.written.empty() && run_.options.overwrite && is_taken(path))
      tally_.warn(fmt::format("{} is left from an earlier run", path));
  }
  for (Row& row : rows_) {
    tally_.tell({row.input, inputs_[row.input].path, receipt.written.empty() ? Status::skipped : Status::ok,
                 receipt.written, std::nullopt, std::move(row.warnings)});
  }
}

bool FileWorkload::is_kept_out(const std::vector<std::string>& paths) const {
  return !run_.options.overwrite && std::ranges::any_of(paths, is_taken);
}

}  // namespace warpline
