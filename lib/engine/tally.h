#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "engine/file_job.h"

namespace warpline {

/// Counts how the inputs ended, and tells the observer, one call at a time. Thread-safe.
class Tally {
 public:
  Tally(BatchObserver& observer, BatchSummary& summary) : observer_(observer), summary_(summary) {}

  /// The input needs no more work. It is `told` then, or later.
  void advance(const FileJob::Notes& notes, bool is_done);
  void tell(const InputResult& result);
  void warn(const std::string& message);
  /// Runs `write`, on the records of `--resume`. The outputs do not depend on those, so a failure is a
  /// warning, which is given once.
  void keep_records(const std::function<void()>& write);

 private:
  BatchObserver& observer_;
  BatchSummary& summary_;
  std::mutex mutex_;
  std::atomic<bool> has_lost_records_ = false;
};

}  // namespace warpline
