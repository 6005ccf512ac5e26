#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <typeindex>
#include <vector>

#include "core/adaptive_mutex.h"
#include "runtime/device.h"

namespace warpline {

struct BatchLimits {
  /// This many batches can be on the device at once.
  int lanes;
  /// A batch leaves when it has this many bytes or items. The values of a task that the device decodes count
  /// a sixteenth, since they need not cross the bus.
  std::size_t batch_bytes;
  std::size_t batch_items;
  /// A batch that is not full leaves after this time. One of slow tasks waits on while more keep arriving,
  /// for up to their latency divided by the lanes, which spreads the lanes' starts evenly.
  std::chrono::microseconds linger;
};

/// Gathers tasks into batches, in the order of their arrival. Slow tasks of different codecs get batches of
/// their own. Any thread may call it.
class BatchQueue {
 public:
  using Tasks = std::vector<std::unique_ptr<Task>>;

  explicit BatchQueue(const BatchLimits& limits) : limits_(limits), batch_items_(limits.batch_items) {}

  void push(std::unique_ptr<Task> task);
  /// Waits for a batch. It is empty once the queue is closed and drained.
  Tasks pop_batch();
  void close();

  /// Lowers the items of a batch, after the device ran out of memory. Each full batch adds one back.
  void shrink_batches(std::size_t items);
  /// Tells whether two batches are waiting, so that preparing more would only take memory.
  bool is_backlogged() const { return is_backlogged_; }

 private:
  struct Entry {
    std::size_t bytes;
    /// Only tasks of one kind share a batch.
    std::type_index kind;
    std::unique_ptr<Task> task;
  };

  bool holds_batches(std::size_t count) const;
  void linger(std::unique_lock<std::mutex>& lock);

  const BatchLimits limits_;
  AdaptiveMutex mutex_;
  std::condition_variable arrived_;
  std::deque<Entry> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t batch_items_;
  bool is_gathering_ = false;
  bool is_closing_ = false;
  std::atomic<bool> is_backlogged_ = false;
};

}  // namespace warpline
