#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "core/adaptive_mutex.h"
#include "warpline/timings.h"

namespace warpline {

/// Collects the time spent in each stage, from any thread.
class Timeline {
 public:
  /// Only totals are kept unless `keep_events`, so that memory does not grow with the run.
  explicit Timeline(bool keep_events) : keep_events_(keep_events) {}

  /// Seconds since construction.
  double seconds_at(std::chrono::steady_clock::time_point time) const;
  double now() const { return seconds_at(std::chrono::steady_clock::now()); }
  void record(const TraceEvent& event);
  /// Tells how a compute stage was divided among the phases of its programs.
  void record_phases(std::span<const double> seconds, bool on_device);

  StageTimes totals() const;
  StageTime phase_total(std::size_t phase) const;
  std::vector<TraceEvent> take_events();

 private:
  std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  bool keep_events_;
  mutable AdaptiveMutex mutex_;
  StageTimes totals_{};
  std::vector<StageTime> phases_;
  std::vector<TraceEvent> events_;
};

}  // namespace warpline
