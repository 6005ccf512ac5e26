#include "runtime/batch_queue.h"

#include <algorithm>

namespace warpline {
namespace {

std::size_t weight_of(const Task& task) {
  if (!task.decoder) return task.program.footprint();
  // Values count twice, since the decoder needs about as much again.
  const std::size_t memory = 2 * task.program.footprint() - task.program.scratch_bytes();
  std::size_t bytes = task.decoder->upload_bytes() + memory / 32;
  for (std::size_t i = 0; i < task.program.results().size(); ++i) {
    if (task.program.delivery(i).is_download())
      bytes += task.program.layout(task.program.results()[i]).bytes();
  }
  return bytes;
}

/// Serial stages of different codecs would run one after the other in a batch, and so add up their latencies.
std::type_index kind_of(const Task& task) {
  if (!task.is_slow() || task.program.nodes().empty()) return typeid(void);
  return task.program.nodes().front().action_type();
}

}  // namespace

void BatchQueue::push(std::unique_ptr<Task> task) {
  Entry entry{weight_of(*task), kind_of(*task), std::move(task)};
  const std::lock_guard lock(mutex_);
  const bool was_full = holds_batches(1);
  queued_bytes_ += entry.bytes;
  queue_.push_back(std::move(entry));
  is_backlogged_ = holds_batches(2);
  if (queue_.size() == 1 || (!was_full && holds_batches(1))) arrived_.notify_all();
}

BatchQueue::Tasks BatchQueue::pop_batch() {
  std::unique_lock<std::mutex> lock(mutex_);
  // One lane gathers at a time; else each would take a share of what should be one batch.
  arrived_.wait(lock, [&] { return is_closing_ || (!queue_.empty() && !is_gathering_); });
  if (queue_.empty()) return {};
  is_gathering_ = true;
  linger(lock);
  is_gathering_ = false;

  Tasks batch;
  std::size_t bytes = 0;
  const std::type_index kind = queue_.front().kind;
  std::vector<Entry> others;
  while (!queue_.empty() && batch.size() < batch_items_ && (batch.empty() || bytes < limits_.batch_bytes)) {
    Entry entry = std::move(queue_.front());
    queue_.pop_front();
    if (entry.kind != kind) {
      others.push_back(std::move(entry));
      continue;
    }
    bytes += entry.bytes;
    batch.push_back(std::move(entry.task));
  }
  std::move(others.rbegin(), others.rend(), std::front_inserter(queue_));
  queued_bytes_ -= bytes;
  if (batch.size() == batch_items_ && batch_items_ < limits_.batch_items) ++batch_items_;
  is_backlogged_ = holds_batches(2);
  if (!queue_.empty()) arrived_.notify_one();
  return batch;
}

void BatchQueue::linger(std::unique_lock<std::mutex>& lock) {
  using Clock = std::chrono::steady_clock;
  // A quick task has no latency, so its batch waits just once.
  const Clock::time_point deadline = Clock::now() + queue_.front().task->latency / limits_.lanes;
  for (;;) {
    const std::size_t before = queue_.size();
    if (arrived_.wait_for(lock, limits_.linger, [&] { return is_closing_ || holds_batches(1); })) return;
    if (queue_.size() == before || Clock::now() >= deadline) return;
  }
}

void BatchQueue::close() {
  const std::lock_guard lock(mutex_);
  is_closing_ = true;
  arrived_.notify_all();
}

void BatchQueue::shrink_batches(std::size_t items) {
  const std::lock_guard lock(mutex_);
  batch_items_ = std::min(batch_items_, items);
  is_backlogged_ = holds_batches(2);
  arrived_.notify_all();
}

bool BatchQueue::holds_batches(std::size_t count) const {
  return queue_.size() >= count * batch_items_ ||
         (queue_.size() >= count && queued_bytes_ >= count * limits_.batch_bytes);
}

}  // namespace warpline
