#include "runtime/timeline.h"

#include <utility>

namespace warpline {

std::string_view name_of(Stage stage) {
  constexpr std::array kNames = {"read", "decode", "upload", "compute", "download", "encode", "write"};
  return kNames.at(static_cast<std::size_t>(stage));
}

double Timeline::seconds_at(std::chrono::steady_clock::time_point time) const {
  return std::chrono::duration<double>(time - origin_).count();
}

void Timeline::record(const TraceEvent& event) {
  const std::lock_guard lock(mutex_);
  StageTime& total = totals_.at(static_cast<std::size_t>(event.stage));
  (event.on_device ? total.device_seconds : total.host_seconds) += event.end - event.start;
  if (keep_events_) events_.push_back(event);
}

void Timeline::record_phases(std::span<const double> seconds, bool on_device) {
  const std::lock_guard lock(mutex_);
  if (phases_.size() < seconds.size()) phases_.resize(seconds.size());
  for (std::size_t i = 0; i < seconds.size(); ++i)
    (on_device ? phases_[i].device_seconds : phases_[i].host_seconds) += seconds[i];
}

StageTime Timeline::phase_total(std::size_t phase) const {
  const std::lock_guard lock(mutex_);
  return phase < phases_.size() ? phases_[phase] : StageTime();
}

StageTimes Timeline::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::vector<TraceEvent> Timeline::take_events() {
  const std::lock_guard lock(mutex_);
  return std::exchange(events_, {});
}

}  // namespace warpline
