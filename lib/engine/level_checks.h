#pragma once

#include <list>
#include <mutex>

#include "engine/sample_state.h"
#include "planning/file_program.h"

namespace warpline {

/// The level checks of one file. Frames that are stored by the same rule are judged together, so that one
/// dark page does not fail a stack. Thread-safe.
class LevelChecks {
 public:
  LevelCheck& get(const PlannedCheck& planned);
  /// Is called once all values are added. It fails the input for values that are wrecked, or only warns if
  /// the options allow that loss.
  void conclude(SampleState& sample) const;

 private:
  struct Entry {
    explicit Entry(const PlannedCheck& planned) : format(planned.format), rule(planned.rule), check(rule) {}

    Format format;
    LevelCheck::Rule rule;
    LevelCheck check;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace warpline
