#include "engine/spanning/inner_run.h"

#include "data/files/file_reader.h"

namespace warpline {

// Results for the caller's memory would stay on a GPU, so these are planned as for a pipe.
InnerRun::InnerRun(const StepOptions& step, const BatchOptions& outer)
    : options_{.output = "-",
               .format =
                   std::holds_alternative<AlignOptions>(step) ? std::nullopt : std::optional(Format::npy),
               .colors = outer.colors,
               .channels = outer.channels,
               .background = outer.background,
               .orient = outer.orient,
               .frames = Frames::first,
               .max_pixels = outer.max_pixels},
      chain_({step}, options_),
      outputs_(options_, chain_) {}

void InnerRun::run(const OuterRun& outer, const std::vector<Input>& inputs,
                   const std::function<StepArguments(std::size_t)>& arguments_for, Writer& writer,
                   bool fail_fast) const {
  if (inputs.empty()) return;
  const RunPlan& whole = outer.plan;
  RunPlan plan{options_,           chain_,
               outputs_,           nullptr,
               whole.threads,      static_cast<int>(std::max<std::size_t>(whole.threads / inputs.size(), 1)),
               whole.memory_bytes, whole.machine_bytes};
  if (arguments_for)
    plan.arguments_for = [&](const Input& input, std::int64_t /*frame*/) {
      return arguments_for(&input - inputs.data());
    };
  ScheduleOptions schedule = outer.schedule;
  schedule.fail_fast = fail_fast;
  // Frames can be made faster than they are combined, and more of them would only fill memory.
  schedule.most_awaiting_turn = 4;
  const Indices all = all_of(inputs);
  FileReader reader(inputs, all);
  run_samples(plan, reader, writer, schedule, outer.progress, outer.timeline);
}

}  // namespace warpline
