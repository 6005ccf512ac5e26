#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "core/adaptive_mutex.h"
#include "data/memory/dataset.h"
#include "data/memory/epoch.h"
#include "data/reader.h"

namespace warpline {

/// Yields a sample for each place of an epoch, no faster than they are wanted, and another wherever one
/// fails. A sample's `origin` is its item's index. One that is asked for when there is none to give is an
/// empty companion.
class EpochReader final : public Reader {
 public:
  /// The arguments must outlive it.
  EpochReader(const Dataset& dataset, const Epoch& epoch, std::size_t first_place)
      : dataset_(dataset), epoch_(epoch), next_place_(first_place), end_of_allowed_(first_place) {}

  bool has(std::size_t number) override;
  bool is_waiting() const override { return is_waiting_; }
  void set_waker(const std::function<void()>& wake) override;
  Sample get(std::size_t number) override;
  void release(std::size_t number) override;
  void stop() override;

  /// Lets that many more places be read.
  void allow(std::size_t places);
  std::size_t place_of(const Sample& sample);
  /// Reads the next item for the place of a failed sample. Returns false if there is none.
  bool substitute(const Sample& sample);

 private:
  struct Attempt {
    std::size_t place;
    std::size_t tries;
    std::size_t item;
  };
  struct Open {
    Attempt attempt;
    /// Only the thread that is working on the sample uses these. They are set by the first `get`.
    std::optional<Input> input = std::nullopt;
    std::optional<InputError> error = std::nullopt;
  };

  bool is_over() const;
  bool has_new_place() const { return next_place_ < std::min(end_of_allowed_, epoch_.places()); }
  /// Runs `change` under the lock, and wakes the scheduler if that has ended the wait.
  template <typename Change>
  void update(Change change);

  const Dataset& dataset_;
  const Epoch& epoch_;
  AdaptiveMutex mutex_;
  std::size_t next_place_;
  std::size_t end_of_allowed_;
  std::deque<Attempt> retries_;
  std::unordered_map<std::size_t, Open> open_;
  /// No number below this may be refused, since a later one was granted.
  std::size_t granted_ = 0;
  bool is_stopping_ = false;
  std::atomic<bool> is_waiting_ = false;

  std::mutex waker_mutex_;
  std::function<void()> wake_;
};

}  // namespace warpline
