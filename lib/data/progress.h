#pragma once

#include <atomic>
#include <functional>

#include "core/adaptive_mutex.h"
#include "data/writer.h"

namespace warpline {

/// The report of a sample that ended so, with the outputs of its receipt.
InputResult result_of(const Sample& sample, Ending& ending);

/// Makes a report tell of no outputs, since those were not kept after all.
void withdraw_outputs(InputResult& result);

/// Keeps a run's summary, and tells the observer, one call at a time. Thread-safe.
class Progress {
 public:
  /// The arguments must outlive it.
  Progress(BatchObserver& observer, const std::vector<Input>& inputs)
      : observer_(observer), inputs_(inputs), is_told_(inputs.size()) {}

  /// The sample needs no more work. Its result is told then, or later.
  void advance(const Sample& sample, const Ending& ending);
  void tell(const InputResult& result);
  /// Tells of all the results of one input together, in their order.
  void tell_together(std::span<InputResult> results);
  /// Advances past an input that needs no work, and tells of it as skipped. `results` are those that it has
  /// from an earlier run.
  void skip(std::size_t input, std::vector<OutputDetails> results = {});
  void warn(const std::string& message);
  /// Runs `write`, which keeps the records for resuming. The outputs do not depend on those, so a failure is
  /// a warning, which is given once.
  void keep_records(const std::function<void()>& write);
  void update(const std::function<void(BatchSummary&)>& change);

  /// Set once the observer has thrown. The run should then stop.
  const std::atomic<bool>& has_failed() const { return has_failed_; }
  /// Called after the run. Rethrows what the observer threw.
  BatchSummary take_summary();
  /// Ends the run while threads are still at work: tells of all the inputs that are left as skipped, and
  /// calls `exit`, which ends the process.
  void give_up(const std::function<void(const BatchSummary&)>& exit);

 private:
  template <typename Call>
  void notify(Call call);
  void tell_locked(const InputResult& result);

  BatchObserver& observer_;
  const std::vector<Input>& inputs_;
  AdaptiveMutex mutex_;
  BatchSummary summary_;
  std::vector<bool> is_told_;
  std::exception_ptr observer_error_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_lost_records_ = false;
};

}  // namespace warpline
