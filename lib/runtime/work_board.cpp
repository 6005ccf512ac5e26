#include "runtime/work_board.h"

#include <algorithm>

namespace warpline {
namespace {

/// A suspended piece is away for so long that thousands must pass it, or the device would idle.
constexpr std::size_t kMostAwaitingSuspended = 8192;

std::size_t bytes_wanted(const OpenSample& sample) {
  return sample.pieces ? sample.pieces->bytes_each : sample.job->bytes_to_load();
}

}  // namespace

WorkBoard::WorkBoard(std::size_t memory_bytes, bool is_ordered, std::size_t most_awaiting_turn,
                     Backlogs backlogs)
    : memory_bytes_(memory_bytes),
      is_ordered_(is_ordered),
      most_awaiting_turn_(most_awaiting_turn),
      backlogs_(std::move(backlogs)) {}

WorkBoard::Work WorkBoard::take(std::shared_ptr<OpenSample> to_park) {
  std::unique_lock<std::mutex> lock(mutex_);
  if (to_park) {
    --active_;
    const std::size_t index = to_park->index;
    parked_.emplace(index, std::move(to_park));
  }
  for (;;) {
    if (std::optional<Work> work = find_work()) {
      // A worker that hands work back comes straight here, so waking one more at a time reaches them all.
      changed_.notify_one();
      return std::move(*work);
    }
    changed_.wait(lock);
  }
}

void WorkBoard::wake() {
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
}

std::optional<WorkBoard::Work> WorkBoard::find_work() {
  if (closed_ == sample_count_) return Done{};
  if (!awaiting_room_.empty() && !backlogs_.stops_crowded_out()) {
    active_ += awaiting_room_.size();
    std::ranges::move(std::exchange(awaiting_room_, {}), std::back_inserter(resumable_));
  }
  if (!resumable_.empty()) {
    std::unique_ptr<Piece> piece = std::move(resumable_.front());
    resumable_.pop_front();
    return piece;
  }
  if (!returned_.empty()) {
    if (may_admit_suspended()) return admit_suspended();
    if (active_ > 0) return std::nullopt;
  }
  if (!parked_.empty()) return may_admit() ? std::optional(admit()) : std::nullopt;
  if (next_sample_ >= sample_count_ || !may_start() || backlogs_.stops_opening()) return std::nullopt;
  ++active_;
  return Open{next_sample_++};
}

bool WorkBoard::may_start() const {
  return awaiting_turn_.size() < (suspended_ > 0 ? kMostAwaitingSuspended : most_awaiting_turn_) &&
         awaiting_room_.empty() && !backlogs_.stops_new_work();
}

bool WorkBoard::may_admit() const {
  // New work leaves a quarter of the memory to suspended pieces, which could else go on only one at a time.
  const std::size_t limit = suspended_ > 0 ? memory_bytes_ - memory_bytes_ / 4 : memory_bytes_;
  // With nothing under way, waiting would free nothing; and the oldest sample is the one that others wait
  // for.
  return active_ == 0 || (used_bytes_ + bytes_wanted(*parked_.begin()->second) <= limit && may_start());
}

bool WorkBoard::may_admit_suspended() const {
  const OpenSample& sample = *returned_.begin()->second->owner;
  if (used_bytes_ + bytes_wanted(sample) <= memory_bytes_ && !backlogs_.stops_suspended_work()) return true;
  return active_ == 0 && (parked_.empty() || sample.index <= parked_.begin()->first);
}

WorkBoard::Work WorkBoard::admit_suspended() {
  std::unique_ptr<Piece> piece = std::move(returned_.begin()->second);
  returned_.erase(returned_.begin());
  used_bytes_ += bytes_wanted(*piece->owner);
  ++active_;
  --suspended_;
  return piece;
}

WorkBoard::Work WorkBoard::admit() {
  std::shared_ptr<OpenSample> sample = parked_.begin()->second;
  used_bytes_ += bytes_wanted(*sample);
  ++active_;
  if (!sample->pieces) {
    sample->loaded_bytes = bytes_wanted(*sample);
    parked_.erase(parked_.begin());
    return sample;
  }
  auto piece = std::make_unique<Piece>();
  piece->number = sample->pieces_started++;
  if (sample->pieces_started == sample->pieces->count) parked_.erase(parked_.begin());
  piece->owner = std::move(sample);
  return piece;
}

void WorkBoard::end_before(std::size_t index) {
  const std::lock_guard lock(mutex_);
  --active_;
  sample_count_ = std::min(sample_count_, index);
}

void WorkBoard::take_back(std::vector<std::unique_ptr<Piece>> pieces) {
  const std::lock_guard lock(mutex_);
  for (std::unique_ptr<Piece>& piece : pieces) {
    if (!piece->is_slow()) {
      resumable_.push_back(std::move(piece));
      continue;
    }
    --active_;
    const std::pair key(piece->owner->index, piece->number);
    returned_.emplace(key, std::move(piece));
  }
  changed_.notify_one();
}

void WorkBoard::suspend(const Piece& piece) {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= bytes_wanted(*piece.owner);
  ++suspended_;
}

void WorkBoard::await_room(std::unique_ptr<Piece> piece) {
  const std::lock_guard lock(mutex_);
  --active_;
  awaiting_room_.push_back(std::move(piece));
}

std::unique_ptr<Piece> WorkBoard::await_turn(std::unique_ptr<Piece> piece) {
  if (!is_ordered_ && piece->number == 0) return piece;
  const std::lock_guard lock(mutex_);
  const OpenSample& sample = *piece->owner;
  if (piece->number == sample.pieces_written && (!is_ordered_ || sample.index == turn_)) return piece;
  --active_;
  const std::pair key(sample.index, piece->number);
  awaiting_turn_.emplace(key, std::move(piece));
  return nullptr;
}

void WorkBoard::release_turn(std::size_t index, std::size_t number) {
  if (auto waiting = awaiting_turn_.extract({index, number})) {
    ++active_;
    resumable_.push_front(std::move(waiting.mapped()));
  }
}

bool WorkBoard::retire(const std::shared_ptr<OpenSample>& sample) {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= bytes_wanted(*sample);
  ++sample->pieces_written;
  if (sample->pieces_written == sample->pieces_started && !parked_.contains(sample->index)) return true;
  --active_;
  release_turn(sample->index, sample->pieces_written);
  return false;
}

void WorkBoard::close(OpenSample& sample) {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= sample.loaded_bytes;
  --active_;
  ++closed_;
  pass_turn_locked(sample);
}

void WorkBoard::pass_turn(OpenSample& sample) {
  if (!is_ordered_) return;
  const std::lock_guard lock(mutex_);
  pass_turn_locked(sample);
  changed_.notify_one();
}

void WorkBoard::pass_turn_locked(OpenSample& sample) {
  if (!is_ordered_ || std::exchange(sample.has_passed_turn, true)) return;
  passed_early_.insert(sample.index);
  while (passed_early_.erase(turn_) > 0) ++turn_;
  release_turn(turn_, 0);
}

void WorkBoard::abandon(OpenSample& sample, const std::optional<InputError>& error) {
  const std::lock_guard lock(mutex_);
  sample.is_abandoned = true;
  if (!sample.error) sample.error = error;
  parked_.erase(sample.index);
}

}  // namespace warpline
