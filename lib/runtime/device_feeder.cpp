#include "runtime/device_feeder.h"

#include <algorithm>

#include "core/error.h"

namespace warpline {

FeedOptions FeedOptions::within(std::uint64_t device_bytes) const {
  // With the codecs' scratch memory, a quick batch takes up to this many times the bytes that it is counted
  // as.
  constexpr std::size_t kQuickFactor = 32;
  constexpr std::size_t kLeastBytes = 4 * kMiB;
  FeedOptions fitted = *this;
  const auto fit = [&](BatchLimits& limits, std::size_t factor) {
    const std::size_t share = device_bytes / 2 / limits.lanes / factor;
    if (device_bytes > 0) limits.batch_bytes = std::min(limits.batch_bytes, std::max(share, kLeastBytes));
  };
  fit(fitted.quick, kQuickFactor);
  fit(fitted.slow, 1);
  return fitted;
}

DeviceFeeder::DeviceFeeder(Device& device, const FeedOptions& options, Timeline& timeline, Listener listener)
    : device_(device),
      options_(options),
      timeline_(timeline),
      listener_(std::move(listener)),
      quick_(options.quick),
      slow_(options.slow) {
  try {
    start_lanes(quick_, 0, options.quick.lanes);
  } catch (const std::system_error& error) {
    throw DeviceError(fmt::format("cannot start a thread for {}: {}", device.name(), error.what()));
  }
}

DeviceFeeder::~DeviceFeeder() {
  quick_.close();
  slow_.close();
}

void DeviceFeeder::start_lanes(BatchQueue& queue, int first_number, int count) {
  for (int number = first_number; number < first_number + count; ++number) {
    try {
      threads_.emplace_back([this, &queue, number] { serve(queue, number); });
    } catch (const std::system_error&) {
      if (number == first_number) throw;
      return;
    }
  }
}

bool DeviceFeeder::takes_slow_tasks() {
  std::call_once(has_tried_slow_lanes_, [&] {
    try {
      start_lanes(slow_, options_.quick.lanes, options_.slow.lanes);
      has_slow_lanes_ = true;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the host does their work
    }
  });
  return has_slow_lanes_;
}

void DeviceFeeder::submit(std::unique_ptr<Task> task) {
  BatchQueue& queue = task->is_slow() ? slow_ : quick_;
  queue.push(std::move(task));
}

std::optional<DeviceError> DeviceFeeder::loss() const {
  const std::lock_guard lock(loss_mutex_);
  return loss_;
}

void DeviceFeeder::serve(BatchQueue& queue, int number) {
  std::unique_ptr<Lane> lane;
  for (Tasks batch = queue.pop_batch(); !batch.empty(); batch = queue.pop_batch()) {
    listener_.on_room();
    std::vector<Task*> tasks(batch.size());
    std::ranges::transform(batch, tasks.begin(), [](const auto& task) { return task.get(); });
    try {
      if (!lane && !loss()) lane = device_.open_lane(number, timeline_);
      if (!loss()) run(queue, *lane, tasks);
    } catch (const std::exception& error) {
      const std::lock_guard lock(loss_mutex_);
      if (!loss_) loss_ = DeviceError(fmt::format("{} was lost: {}", device_.name(), error.what()));
    }
    listener_.on_return(std::move(batch));
  }
}

void DeviceFeeder::run(BatchQueue& queue, Lane& lane, std::span<Task* const> batch) {
  if (const std::shared_lock shared(device_memory_); try_run(lane, batch)) return;
  if (batch.size() == 1) {
    const std::lock_guard alone(device_memory_);
    try_run(lane, batch);
    return;
  }
  queue.shrink_batches(batch.size() / 2);
  run(queue, lane, batch.first(batch.size() / 2));
  run(queue, lane, batch.subspan(batch.size() / 2));
}

bool DeviceFeeder::try_run(Lane& lane, std::span<Task* const> batch) {
  try {
    lane.process(batch);
  } catch (const DeviceOutOfMemory&) {
    return false;
  }
  ++batches_done_;
  return true;
}

}  // namespace warpline
