#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace warpline {

/// Puts items that come in any order into that of their numbers, from 0, so that no thread waits for its
/// turn. The caller holds one lock around each call.
template <typename Item>
class ReorderBuffer {
 public:
  void put(std::size_t number, Item item) {
    if (number - next_ >= waiting_.size()) waiting_.resize(number - next_ + 1);
    waiting_[number - next_] = std::move(item);
  }

  /// Calls `take` with each run of items whose turn has come, and lets go of the lock meanwhile. It returns
  /// at once if another thread is doing so, since that one will take those too. `take` must not throw.
  template <typename Lock, typename Take>
  void drain(Lock& lock, Take take) {
    if (std::exchange(is_draining_, true)) return;
    for (std::vector<Item> ready; has_next(); lock.lock()) {
      for (; has_next(); waiting_.pop_front(), ++next_) ready.push_back(std::move(waiting_.front()).value());
      lock.unlock();
      take(std::span(ready));
      ready.clear();
    }
    is_draining_ = false;
  }

 private:
  bool has_next() const { return !waiting_.empty() && waiting_.front().has_value(); }

  std::deque<std::optional<Item>> waiting_;
  std::size_t next_ = 0;
  bool is_draining_ = false;
};

}  // namespace warpline
