#pragma once

#include <map>
#include <memory>

#include "core/adaptive_mutex.h"
#include "core/buffer.h"

namespace warpline {

/// Shares plans among the items of a run, in bounded memory. A `Value` is made from its `Value::Recipe` and
/// tells its `bytes()`. The cache is thread-safe.
template <typename Value>
class SharedCache {
 public:
  explicit SharedCache(std::size_t capacity = 8 * kMiB) : capacity_(capacity) {}

  std::shared_ptr<const Value> get(const typename Value::Recipe& recipe) {
    std::unique_lock lock(mutex_);
    if (const auto found = entries_.find(recipe); found != entries_.end()) return found->second;
    lock.unlock();
    auto value = std::make_shared<const Value>(recipe);
    lock.lock();
    if (bytes_ > capacity_) {
      entries_.clear();
      bytes_ = 0;
    }
    const auto [entry, is_new] = entries_.emplace(recipe, std::move(value));
    if (is_new) bytes_ += entry->second->bytes();
    return entry->second;
  }

 private:
  std::size_t capacity_;
  AdaptiveMutex mutex_;
  std::map<typename Value::Recipe, std::shared_ptr<const Value>> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace warpline
