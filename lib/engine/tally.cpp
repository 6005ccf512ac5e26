#include "engine/tally.h"

namespace warpline {

void Tally::advance(const FileJob::Notes& notes, bool is_done) {
  const std::lock_guard lock(mutex_);
  summary_.replaced += notes.receipt.replaced;
  if (is_done) {
    summary_.input_pixels += notes.input_pixels;
    summary_.decoded += notes.decoded;
    summary_.encoded += notes.encoded;
    summary_.profiles_dropped += notes.dropped_profile ? 1 : 0;
  }
  observer_.advanced();
}

void Tally::tell(const InputResult& result) {
  using enum InputResult::Status;
  const std::lock_guard lock(mutex_);
  ++(result.status == ok ? summary_.done : result.status == failed ? summary_.failed : summary_.skipped);
  observer_.finished(result);
}

void Tally::warn(const std::string& message) {
  const std::lock_guard lock(mutex_);
  observer_.warned(message);
}

void Tally::keep_records(const std::function<void()>& write) try {
  write();
} catch (const std::exception& error) {
  if (!has_lost_records_.exchange(true))
    warn(std::string(error.what()) + "; a later --resume may do some inputs again");
}

}  // namespace warpline
