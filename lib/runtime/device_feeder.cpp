#include "runtime/device_feeder.h"

#include <algorithm>

#include "core/error.h"

namespace warpline {
namespace {

std::size_t weight_of(const Task& task) {
  if (!task.decoder) return task.program.footprint();
  std::size_t bytes = task.decoder->upload_bytes() + task.program.footprint() / 16;
  for (std::size_t i = 0; i < task.program.results().size(); ++i) {
    if (task.program.delivery(i).is_download())
      bytes += task.program.layout(task.program.results()[i]).bytes();
  }
  return bytes;
}

}  // namespace

DeviceFeeder::DeviceFeeder(Device& device, const FeedOptions& options, Timeline& timeline, Listener listener)
    : device_(device),
      options_(options),
      timeline_(timeline),
      listener_(std::move(listener)),
      batch_items_(options.batch_items) {
  try {
    for (int number = 0; number < options.lanes; ++number)
      threads_.emplace_back([this, number] { serve(number); });
  } catch (const std::system_error& error) {
    if (threads_.empty())
      throw DeviceError(fmt::format("cannot start a thread for {}: {}", device.name(), error.what()));
  }
}

DeviceFeeder::~DeviceFeeder() {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  arrived_.notify_all();
}

void DeviceFeeder::submit(std::unique_ptr<Task> task) {
  const std::size_t bytes = weight_of(*task);
  const std::lock_guard lock(mutex_);
  queued_bytes_ += bytes;
  queue_.push_back(std::move(task));
  if (queue_.size() == 1 || holds_batches(1)) arrived_.notify_all();
}

bool DeviceFeeder::holds_batches(std::size_t count) const {
  return queue_.size() >= count * batch_items_ ||
         (queue_.size() >= count && queued_bytes_ >= count * options_.batch_bytes);
}

bool DeviceFeeder::is_backlogged() const {
  const std::lock_guard lock(mutex_);
  return holds_batches(2);
}

std::optional<DeviceError> DeviceFeeder::loss() const {
  const std::lock_guard lock(mutex_);
  return loss_;
}

DeviceFeeder::Tasks DeviceFeeder::next_batch() {
  std::unique_lock lock(mutex_);
  // One lane gathers at a time; else each would take a share of what should be one batch.
  arrived_.wait(lock, [&] { return is_closing_ || (!queue_.empty() && !is_gathering_); });
  is_gathering_ = true;
  arrived_.wait_for(lock, options_.linger, [&] { return is_closing_ || holds_batches(1); });
  is_gathering_ = false;

  Tasks batch;
  std::size_t bytes = 0;
  while (!queue_.empty() && batch.size() < batch_items_ && (batch.empty() || bytes < options_.batch_bytes)) {
    bytes += weight_of(*queue_.front());
    batch.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  queued_bytes_ -= bytes;
  if (batch.size() == batch_items_ && batch_items_ < options_.batch_items) ++batch_items_;
  if (!queue_.empty()) arrived_.notify_one();
  return batch;
}

void DeviceFeeder::serve(int number) {
  std::unique_ptr<Lane> lane;
  for (Tasks batch = next_batch(); !batch.empty(); batch = next_batch()) {
    listener_.on_room();
    std::vector<Task*> tasks(batch.size());
    std::ranges::transform(batch, tasks.begin(), [](const auto& task) { return task.get(); });
    try {
      if (!lane && !loss()) lane = device_.open_lane(number, timeline_);
      if (!loss()) run(*lane, tasks);
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex_);
      if (!loss_) loss_ = DeviceError(fmt::format("{} was lost: {}", device_.name(), error.what()));
    }
    listener_.on_return(std::move(batch));
  }
}

void DeviceFeeder::run(Lane& lane, std::span<Task* const> batch) {
  if (const std::shared_lock shared(device_memory_); try_run(lane, batch)) return;
  if (batch.size() == 1) {
    const std::lock_guard alone(device_memory_);
    try_run(lane, batch);
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    batch_items_ = std::min(batch_items_, batch.size() / 2);
  }
  run(lane, batch.first(batch.size() / 2));
  run(lane, batch.subspan(batch.size() / 2));
}

bool DeviceFeeder::try_run(Lane& lane, std::span<Task* const> batch) {
  try {
    lane.process(batch);
  } catch (const DeviceOutOfMemory&) {
    return false;
  }
  ++batches_done_;
  items_done_ += std::ranges::count(batch, Task::Status::done, &Task::status);
  return true;
}

}  // namespace warpline
