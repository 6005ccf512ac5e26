#include "engine/file_workload.h"

#include <algorithm>

#include "core/error.h"
#include "core/paths.h"
#include "data/files/file_sink.h"
#include "data/files/inputs.h"

namespace warpline {

using Status = InputResult::Status;

FileWorkload::FileWorkload(const RunPlan& run, const std::vector<Input>& inputs, Indices left, Tally& tally,
                           bool defers)
    : run_(run), inputs_(inputs), left_(std::move(left)), tally_(tally), defers_(defers) {
  if (!run.options.stack || run.options.dry_run) return;
  const std::vector<std::string> paths = run.outputs.paths_of({});
  stack_.emplace(paths, run.outputs.transform_path_of({}), run.rules_for(paths.front()), left_.size());
}

std::unique_ptr<Job> FileWorkload::open(std::size_t index) {
  const Input& input = inputs_[left_[index]];
  if (input.error != 0) throw error_of(input);
  std::vector<std::string> paths = run_.outputs.paths_of(input);
  if (stack_) stack_->check_names_are_free();
  if (run_.options.dry_run || is_kept_out(paths) || (stack_ && stack_->is_spoilt())) return nullptr;
  return std::make_unique<FileJob>(
      run_, input,
      stack_ ? stack_->sink_for(input.path)
             : std::make_unique<FileSink>(std::move(paths), run_.outputs.transform_path_of(input),
                                          run_.outputs.format_of(input), run_.rules_for,
                                          run_.resume != nullptr));
}

void FileWorkload::finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) {
  const Input& input = inputs_[left_[index]];
  FileJob::Notes notes = job ? static_cast<FileJob&>(*job).take_notes() : FileJob::Notes();
  job.reset();
  if (defers_ && outcome.error && is_out_of_memory(*outcome.error)) {
    const std::lock_guard lock(deferred_mutex_);
    return deferred_.push_back(left_[index]);
  }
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
    list_plan(input, result);
  }
  // What spoilt a stack fails one input, and not all that then came to it.
  if (stack_ && outcome.error && outcome.error->code() == ErrorCode::write_failed &&
      has_told_of_spoiling_.exchange(true))
    result = {result.index, input.path, Status::skipped};
  if (result.status == Status::skipped || (outcome.error && run_.options.fail_fast)) was_cut_short_ = true;
  tally_.tell(result);
}

void FileWorkload::list_plan(const Input& input, InputResult& result) const {
  if (is_kept_out(run_.outputs.paths_of(input))) return;
  result.outputs = run_.outputs.paths_with_transform(input, TransformFile::certain);
  for (const std::string& path : result.outputs) {
    OlderFile older(path);
    if (older.exists() && run_.rules_for(path).replacing != Replacing::known_own && !older.is_own())
      result.taken.push_back(path);
  }
}

Indices FileWorkload::deferred() {
  std::ranges::sort(deferred_);
  return deferred_;
}

void FileWorkload::conclude() {
  if (!stack_) return;
  Sink::Receipt receipt;
  std::optional<InputError> failure;
  try {
    if (!was_cut_short_ || stack_->is_spoilt()) stack_->commit(receipt);
  } catch (const InputError& error) {
    failure = error;
  }
  tally_.update([&](BatchSummary& summary) {
    summary.replaced += receipt.replaced;
    summary.stack_failure = failure;
  });
  const bool is_refused = failure && failure->code() == ErrorCode::exists;
  if (receipt.written.empty() && !rows_.empty() && !failure)
    tally_.warn("the run stopped early, so no stack is written");
  for (const std::string& path : stack_->array_paths()) {
    if (receipt.written.empty() && !is_refused && run_.options.overwrite && is_taken(path))
      tally_.warn(fmt::format("{} is left from an earlier run", path));
  }
  const Status status = is_refused ? Status::failed : receipt.written.empty() ? Status::skipped : Status::ok;
  for (Row& row : rows_) {
    tally_.tell({row.input, inputs_[row.input].path, status, receipt.written,
                 is_refused ? failure : std::nullopt, std::move(row.warnings)});
  }
}

bool FileWorkload::is_kept_out(const std::vector<std::string>& paths) const {
  return !run_.options.overwrite && std::ranges::any_of(paths, is_taken);
}

}  // namespace warpline
