#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "runtime/device.h"

namespace warpline {

struct FeedOptions {
  /// One batch each in upload, compute and download, and one that fills the device while another is in a
  /// stage of decoding that has few threads.
  int lanes = 4;
  /// A batch leaves when it has this many bytes or items, or when it has waited for `linger`. The values of
  /// an encoded task count a sixteenth, since they need not cross the bus.
  std::size_t batch_bytes = 32 * kMiB;
  std::size_t batch_items = 256;
  std::chrono::microseconds linger{1000};
};

/// Gathers tasks into batches and runs them on a device's lanes, a thread for each.
class DeviceFeeder {
 public:
  using Tasks = std::vector<std::unique_ptr<Task>>;

  /// Called on the lanes' threads.
  struct Listener {
    /// The queue has shrunk, so `is_backlogged` may have turned false.
    std::function<void()> on_room;
    /// Every submitted task comes back. One that the device could not run, being lost or too small, is
    /// still `pending`.
    std::function<void(Tasks)> on_return;
  };

  DeviceFeeder(Device& device, const FeedOptions& options, Timeline& timeline, Listener listener);
  /// No task may be outstanding.
  ~DeviceFeeder();

  void submit(std::unique_ptr<Task> task);

  /// Whether so much is waiting that preparing more would only take memory.
  bool is_backlogged() const;
  /// Why the device stopped working, if it has.
  std::optional<DeviceError> loss() const;
  std::size_t batches_done() const { return batches_done_; }
  std::size_t items_done() const { return items_done_; }

 private:
  void serve(int number);
  Tasks next_batch();
  void run(Lane& lane, std::span<Task* const> batch);
  bool try_run(Lane& lane, std::span<Task* const> batch);
  bool holds_batches(std::size_t count) const;

  Device& device_;
  FeedOptions options_;
  Timeline& timeline_;
  Listener listener_;

  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::unique_ptr<Task>> queue_;
  std::size_t queued_bytes_ = 0;
  /// Halved when the device runs out of memory, and grown back by one with each full batch.
  std::size_t batch_items_;
  bool is_gathering_ = false;
  bool is_closing_ = false;
  std::optional<DeviceError> loss_;

  /// Held shared by every batch, and alone by an item that needs the whole device.
  std::shared_mutex device_memory_;
  std::atomic<std::size_t> batches_done_ = 0;
  std::atomic<std::size_t> items_done_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace warpline
