#include "data/stack/stack_writer.h"

#include <algorithm>
#include <map>

#include "core/message.h"
#include "core/paths.h"
#include "data/tar/member.h"

namespace warpline {
namespace {

using Status = InputResult::Status;

Stack empty_stack(const Destination& to, const std::vector<Input>& inputs) {
  std::vector<std::string> paths = to.outputs.files_of({});
  const WriteRules rules = to.rules_for(paths.front());
  return {std::move(paths), rules,
          std::ranges::any_of(inputs, &Input::is_archive) ? UINT32_MAX : inputs.size()};
}

}  // namespace

StackWriter::StackWriter(const Destination& destination, const std::vector<Input>& inputs)
    : to_(destination), inputs_(inputs), stack_(empty_stack(destination, inputs)) {}

std::unique_ptr<Sink> StackWriter::open(const Sample& sample) {
  const std::optional<InputError> failure = stack_.failure();
  if (failure && failure->code() == ErrorCode::exists) throw InputError(*failure);
  return failure || to_.is_kept_out(*sample.input) ? nullptr : stack_.sink_for(sample.input->path);
}

void StackWriter::finish(const Sample& sample, Ending ending) {
  ending.sink.reset();
  if (ending.is_cut_short || (ending.error && to_.options.fail_fast)) was_cut_short_ = true;
  if (sample.kind == Sample::Kind::companion && !ending.error) return;
  to_.progress.advance(sample, ending);
  // What spoilt a stack fails one input, and not all that then came to it.
  if (ending.error && ending.error->code() == ErrorCode::write_failed && has_failed() &&
      has_told_of_spoiling_.exchange(true))
    ending.error.reset();
  const bool is_data = sample.kind == Sample::Kind::data;
  if (is_data && !ending.is_committed && !ending.error) was_cut_short_ = true;
  if (ending.is_committed) has_rows_ = true;

  const bool is_whole_input = is_data && sample.member == nullptr;
  if (is_whole_input && !ending.is_committed) return to_.progress.tell(result_of(sample, ending));
  Waiting waiting{sample.number, sample.origin, sample.kind};
  if (!is_whole_input || !ending.warnings.empty())
    waiting.result = std::make_unique<InputResult>(result_of(sample, ending));
  if (ending.placements)
    waiting.placements = std::make_unique<const Placements>(std::move(*ending.placements));
  if (sample.member != nullptr) waiting.key = hash_of(sample_key(sample.input->relative()));
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(waiting));
}

std::vector<std::size_t> StackWriter::leave_out_failed_samples() {
  std::map<std::pair<std::size_t, std::uint64_t>, std::string> culprits;
  for (const Waiting& waiting : waiting_) {
    if (waiting.key && waiting.result->error)
      culprits.try_emplace({waiting.origin, *waiting.key}, waiting.result->input);
  }
  std::vector<std::size_t> dropped;
  std::size_t row = 0;
  for (const Waiting& waiting : waiting_) {
    if (waiting.result && waiting.result->status != Status::ok) continue;
    if (const auto culprit = waiting.key ? culprits.find({waiting.origin, *waiting.key}) : culprits.end();
        culprit != culprits.end()) {
      leave_out_with(culprit->second, *waiting.result);
      dropped.push_back(row);
    }
    ++row;
  }
  return dropped;
}

void StackWriter::conclude() {
  std::ranges::sort(waiting_, {}, &Waiting::number);
  Sink::Receipt receipt;
  std::optional<InputError> failure;
  try {
    if (!was_cut_short_ || has_failed()) stack_.commit(receipt, leave_out_failed_samples());
  } catch (const InputError& error) {
    failure = error;
  }
  to_.progress.update([&](BatchSummary& summary) {
    summary.replaced += receipt.replaced;
    summary.stack_failure = failure;
  });
  const bool is_refused = failure && failure->code() == ErrorCode::exists;
  if (receipt.written.empty() && has_rows_ && was_cut_short_ && !failure)
    to_.progress.warn("the run stopped early, so no stack is written");
  for (const std::string& path : stack_.array_paths()) {
    if (receipt.written.empty() && !is_refused && to_.options.overwrite && is_taken(path))
      to_.progress.warn(message("{} is left from an earlier run", path));
  }
  tell_waiting(receipt, is_refused ? failure : std::nullopt);
}

void StackWriter::tell_waiting(const Sink::Receipt& receipt, const std::optional<InputError>& refusal) {
  std::vector<InputResult> results;
  for (const Waiting& waiting : waiting_) {
    InputResult result = waiting.result
                             ? std::move(*waiting.result)
                             : InputResult{waiting.origin, inputs_[waiting.origin].path, Status::ok};
    if (result.status == Status::ok) {
      result.status = refusal ? Status::failed : receipt.written.empty() ? Status::skipped : Status::ok;
      result.error = refusal;
      for (const Output& output : receipt.written) {
        result.outputs.push_back(output.path);
        if (waiting.placements) result.results.push_back(details_of(output, *waiting.placements));
      }
    }
    const bool is_end = waiting.kind == Sample::Kind::end_of_archive;
    if (is_end && results.empty() && !result.error && !was_cut_short_)
      result.warnings.emplace_back(kNothingInArchive);
    if (!is_end || result.error || results.empty()) results.push_back(std::move(result));
    if (!is_end && inputs_[waiting.origin].is_archive) continue;
    to_.progress.tell_together(results);
    results.clear();
  }
}

}  // namespace warpline
