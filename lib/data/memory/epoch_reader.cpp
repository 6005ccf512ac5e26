#include "data/memory/epoch_reader.h"

#include "core/error.h"

namespace warpline {

bool EpochReader::is_over() const {
  return is_stopping_ || (next_place_ >= epoch_.places() && retries_.empty() && open_.empty());
}

template <typename Change>
void EpochReader::update(Change change) {
  {
    const std::lock_guard lock(mutex_);
    change();
    const bool waits = !is_over() && retries_.empty() && !has_new_place();
    if (!is_waiting_.exchange(waits) || waits) return;
  }
  const std::lock_guard lock(waker_mutex_);
  if (wake_) wake_();
}

void EpochReader::set_waker(const std::function<void()>& wake) {
  const std::lock_guard lock(waker_mutex_);
  wake_ = wake;
}

bool EpochReader::has(std::size_t number) {
  bool is_granted = true;
  update([&] {
    if (is_over()) {
      is_granted = number < granted_;
      return;
    }
    granted_ = std::max(granted_, number + 1);
    if (!retries_.empty()) {
      open_.emplace(number, Open{retries_.front()});
      retries_.pop_front();
    } else if (has_new_place()) {
      open_.emplace(number, Open{{next_place_, 0, epoch_.item_at(next_place_, 0).value()}});
      ++next_place_;
    }
  });
  return is_granted;
}

Sample EpochReader::get(std::size_t number) {
  std::unique_lock lock(mutex_);
  const auto found = open_.find(number);
  if (found == open_.end()) return {.number = number, .kind = Sample::Kind::companion};
  Open& open = found->second;
  lock.unlock();
  const std::size_t item = open.attempt.item;
  try {
    if (!open.input) open.input = dataset_[item].open();
  } catch (const std::exception&) {
    open.error = current_input_error();
    open.input = {dataset_[item].name};
  }
  return {.number = number,
          .origin = item,
          .input = &open.input.value(),
          .error = open.error,
          .draws = epoch_.draws_of(item)};
}

void EpochReader::release(std::size_t number) {
  // It may close a file, which is not done under the lock.
  decltype(open_)::node_type released;
  update([&] { released = open_.extract(number); });
}

void EpochReader::stop() {
  update([&] { is_stopping_ = true; });
}

void EpochReader::allow(std::size_t places) {
  update([&] { end_of_allowed_ += places; });
}

std::size_t EpochReader::place_of(const Sample& sample) {
  const std::lock_guard lock(mutex_);
  return open_.at(sample.number).attempt.place;
}

bool EpochReader::substitute(const Sample& sample) {
  std::optional<std::size_t> item;
  update([&] {
    const Attempt failed = open_.at(sample.number).attempt;
    item = epoch_.item_at(failed.place, failed.tries + 1);
    if (item) retries_.push_back({failed.place, failed.tries + 1, *item});
  });
  return item.has_value();
}

}  // namespace warpline
