#include "engine/tally.h"

namespace warpline {

template <typename Call>
void Tally::notify(Call call) try {
  if (!observer_error_) call();
} catch (...) {
  observer_error_ = std::current_exception();
  has_failed_ = true;
}

void Tally::advance(const FileJob::Notes& notes, bool is_done) {
  const std::lock_guard lock(mutex_);
  summary_.replaced += notes.receipt.replaced;
  if (is_done) {
    summary_.input_pixels += notes.input_pixels;
    summary_.decoded += notes.decoded;
    summary_.encoded += notes.encoded;
    summary_.profiles_dropped += notes.dropped_profile ? 1 : 0;
  }
  notify([&] { observer_.advanced(); });
}

void Tally::tell(const InputResult& result) {
  const std::lock_guard lock(mutex_);
  tell_locked(result);
}

void Tally::tell_locked(const InputResult& result) {
  using enum InputResult::Status;
  is_told_[result.index] = true;
  ++(result.status == ok ? summary_.done : result.status == failed ? summary_.failed : summary_.skipped);
  notify([&] { observer_.finished(result); });
}

void Tally::warn(const std::string& message) {
  const std::lock_guard lock(mutex_);
  notify([&] { observer_.warned(message); });
}

void Tally::keep_records(const std::function<void()>& write) try {
  write();
} catch (const std::exception& error) {
  if (!has_lost_records_.exchange(true))
    warn(std::string(error.what()) + message("; a later `resume` may do some inputs again"));
}

void Tally::update(const std::function<void(BatchSummary&)>& change) {
  const std::lock_guard lock(mutex_);
  change(summary_);
}

BatchSummary Tally::take_summary() {
  if (observer_error_) std::rethrow_exception(observer_error_);
  return std::move(summary_);
}

void Tally::give_up(const std::function<void(const BatchSummary&)>& exit) {
  const std::lock_guard lock(mutex_);
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    if (!is_told_[index]) tell_locked({index, inputs_[index].path, InputResult::Status::skipped});
  }
  exit(summary_);
}

}  // namespace warpline
