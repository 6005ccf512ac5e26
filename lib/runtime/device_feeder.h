#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "runtime/batch_queue.h"
#include "runtime/device.h"

namespace warpline {

struct FeedOptions {
  /// The lanes hold one batch each in upload, compute and download, and one that fills the device while
  /// another is in a stage of decoding that has few threads.
  BatchLimits quick{
      .lanes = 4, .batch_bytes = 32 * kMiB, .batch_items = 256, .linger = std::chrono::milliseconds(1)};
  /// CUDA has eight hardware queues by default, and streams that share one wait for each other. Three slow
  /// lanes leave a queue for each quick lane, and one for freeing memory.
  BatchLimits slow{
      .lanes = 3, .batch_bytes = 4096 * kMiB, .batch_items = 384, .linger = std::chrono::milliseconds(4)};

  /// Gives limits under which the batches of all lanes seldom run out of that much device memory. With 0,
  /// which stands for an unknown amount, they stay.
  FeedOptions within(std::uint64_t device_bytes) const;
};

/// Runs batches of tasks on a device's lanes, a thread for each. Quick and slow tasks have a queue and lanes
/// of their own, so that neither kind waits for a batch of the other.
class DeviceFeeder {
 public:
  using Tasks = BatchQueue::Tasks;

  /// Its functions are called on the lanes' threads.
  struct Listener {
    /// A queue has shrunk, so its backlog may have ended.
    std::function<void()> on_room;
    /// Every submitted task comes back. One that the device could not run, being lost or too small, is
    /// still `pending`.
    std::function<void(Tasks)> on_return;
  };

  DeviceFeeder(Device& device, const FeedOptions& options, Timeline& timeline, Listener listener);
  /// No task may be outstanding.
  ~DeviceFeeder();

  /// The first call starts the slow lanes, which most runs never need. Returns false if the system has no
  /// thread for them.
  bool takes_slow_tasks();
  /// Tells whether `takes_slow_tasks` has returned true, and starts nothing.
  bool has_slow_lanes() const { return has_slow_lanes_; }
  /// A slow task may be submitted only once `takes_slow_tasks` has returned true.
  void submit(std::unique_ptr<Task> task);

  // These tell whether so many tasks of that kind are waiting that preparing more would only take memory.
  bool has_quick_backlog() const { return quick_.is_backlogged(); }
  bool has_slow_backlog() const { return has_slow_lanes_ && slow_.is_backlogged(); }

  /// Tells why the device stopped working, if it has.
  std::optional<DeviceError> loss() const;
  std::size_t batches_done() const { return batches_done_; }

 private:
  /// Starts as many of the lanes as the system has threads for. Throws std::system_error if that is none.
  void start_lanes(BatchQueue& queue, int first_number, int count);
  void serve(BatchQueue& queue, int number);
  void run(BatchQueue& queue, Lane& lane, std::span<Task* const> batch);
  bool try_run(Lane& lane, std::span<Task* const> batch);

  Device& device_;
  FeedOptions options_;
  Timeline& timeline_;
  Listener listener_;
  BatchQueue quick_;
  BatchQueue slow_;
  std::once_flag has_tried_slow_lanes_;
  std::atomic<bool> has_slow_lanes_ = false;

  mutable std::mutex loss_mutex_;
  std::optional<DeviceError> loss_;

  /// Every batch holds this shared, and an item that needs the whole device holds it alone.
  std::shared_mutex device_memory_;
  std::atomic<std::size_t> batches_done_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace warpline
