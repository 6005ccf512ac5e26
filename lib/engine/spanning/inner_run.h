#pragma once

#include "engine/sample_workload.h"

// A step that spans its inputs takes several runs of the scheduler. Each of the inner ones has a step of its
// own, single frames as its inputs, and a writer that keeps what it learns.

namespace warpline {

/// The run that the user asked for.
struct OuterRun {
  const RunPlan& plan;
  const ScheduleOptions& schedule;
  Progress& progress;
  Timeline& timeline;
};

class InnerRun {
 public:
  /// It loads pictures as `outer` says, and its results are arrays on the host. Throws UsageError.
  InnerRun(const StepOptions& step, const BatchOptions& outer);

  const BatchOptions& options() const { return options_; }
  const Link& link() const { return chain_.front(); }

  /// `arguments_for` may be empty. It is given the place of an input, and may throw InputError.
  void run(const OuterRun& outer, const std::vector<Input>& inputs,
           const std::function<StepArguments(std::size_t)>& arguments_for, Writer& writer,
           bool fail_fast) const;

 private:
  BatchOptions options_;
  Chain chain_;
  Outputs outputs_;
};

}  // namespace warpline
