#pragma once

#include <cstdint>

#include "data/files/outputs.h"
#include "data/resume/resume.h"
#include "planning/chain.h"

namespace warpline {

/// What all the jobs of a run share.
struct RunPlan {
  const BatchOptions& options;
  const Chain& chain;
  const Outputs& outputs;
  /// This is null unless the run can be resumed.
  const Resume* resume;
  int threads;
  /// This is more than 1 where there are fewer samples than threads.
  int threads_per_sample;
  /// The bound on bytes in flight, which one sample alone may pass.
  std::uint64_t memory_bytes;
  /// What the machine allows, which no sample may pass.
  std::uint64_t machine_bytes;
  /// It is set if the last step is an audit.
  const AuditOptions* audit = nullptr;
  /// If it is set, it gives the first step's arguments for each frame of an input. It may throw InputError.
  std::function<StepArguments(const Input& input, std::int64_t frame)> arguments_for = nullptr;
};

}  // namespace warpline
