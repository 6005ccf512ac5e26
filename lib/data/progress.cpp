#include "data/progress.h"

namespace warpline {

template <typename Call>
void Progress::notify(Call call) try {
  if (!observer_error_) call();
} catch (...) {
  observer_error_ = std::current_exception();
  has_failed_ = true;
}

InputResult result_of(const Sample& sample, Ending& ending) {
  using enum InputResult::Status;
  InputResult result{sample.origin, sample.input->path,
                     ending.error          ? failed
                     : ending.is_committed ? ok
                                           : skipped};
  for (Output& output : ending.receipt.written) {
    if (ending.placements) result.results.push_back(details_of(output, *ending.placements));
    result.outputs.push_back(std::move(output.path));
  }
  if (ending.is_committed && ending.audit)
    result.audit = std::make_shared<const PictureAudit>(std::move(*ending.audit));
  result.error = ending.error;
  result.warnings = std::move(ending.warnings);
  result.record = std::move(ending.receipt.record);
  return result;
}

void withdraw_outputs(InputResult& result) {
  result.outputs.clear();
  result.results.clear();
}

void Progress::advance(const Sample& sample, const Ending& ending) {
  if (sample.kind == Sample::Kind::companion) return;
  const std::lock_guard lock(mutex_);
  summary_.replaced += ending.receipt.replaced;
  if (ending.is_committed) {
    summary_.input_pixels += ending.input_pixels;
    summary_.decoded += ending.decoded;
    summary_.encoded += ending.encoded;
    summary_.profiles_dropped += ending.dropped_profile ? 1 : 0;
  }
  if (sample.member != nullptr) notify([&] { observer_.found_another(); });
  notify([&] { observer_.advanced(); });
}

void Progress::skip(std::size_t input, std::vector<OutputDetails> results) {
  advance({}, {});
  tell({.index = input, .input = inputs_[input].path, .results = std::move(results)});
}

void Progress::tell_together(std::span<InputResult> results) {
  const std::lock_guard lock(mutex_);
  for (InputResult& result : results) {
    result.has_more = &result != &results.back();
    tell_locked(result);
  }
}

void Progress::tell(const InputResult& result) {
  const std::lock_guard lock(mutex_);
  tell_locked(result);
}

void Progress::tell_locked(const InputResult& result) {
  using enum InputResult::Status;
  is_told_[result.index] = !result.has_more;
  ++(result.status == ok ? summary_.done : result.status == failed ? summary_.failed : summary_.skipped);
  notify([&] { observer_.finished(result); });
}

void Progress::warn(const std::string& message) {
  const std::lock_guard lock(mutex_);
  notify([&] { observer_.warned(message); });
}

void Progress::keep_records(const std::function<void()>& write) try {
  write();
} catch (const std::exception& error) {
  if (!has_lost_records_.exchange(true))
    warn(std::string(error.what()) + message("; a later `resume` may do some inputs again"));
}

void Progress::update(const std::function<void(BatchSummary&)>& change) {
  const std::lock_guard lock(mutex_);
  change(summary_);
}

BatchSummary Progress::take_summary() {
  if (observer_error_) std::rethrow_exception(observer_error_);
  return std::move(summary_);
}

void Progress::give_up(const std::function<void(const BatchSummary&)>& exit) {
  const std::lock_guard lock(mutex_);
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    if (!is_told_[index]) tell_locked({index, inputs_[index].path, InputResult::Status::skipped});
  }
  exit(summary_);
}

}  // namespace warpline
