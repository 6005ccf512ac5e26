#include "warpline/batch.h"

#include <algorithm>

#include "core/error.h"
#include "data/files/inputs.h"
#include "data/files/selection.h"
#include "engine/devices.h"
#include "engine/file_workload.h"
#include "engine/resume_check.h"
#include "planning/format_options.h"
#include "runtime/resources.h"
#include "runtime/watchdog.h"

namespace warpline {
namespace {

ScheduleOptions schedule_on_host(const BatchOptions& options, const Resources& resources) {
  ScheduleOptions schedule;
  schedule.threads = options.threads > 0 ? options.threads : resources.threads;
  // The other half is for the program itself, and for files in tmpfs, which count against a cgroup.
  schedule.memory_bytes = options.memory > 0 ? options.memory : resources.memory_bytes / 2;
  schedule.fail_fast = options.fail_fast;
  schedule.stop = options.stop;
  return schedule;
}

Indices inputs_left(const std::vector<Input>& inputs, const Resume* resume, const ScheduleOptions& schedule,
                    Tally& tally, Timeline& timeline) {
  if (resume == nullptr) return all_of(inputs);
  ResumeCheck check(*resume, inputs, tally);
  run_schedule(check, schedule, timeline);
  return check.left();
}

RulesFor write_rules(const BatchOptions& options, const Resume* resume, HiddenFiles& hidden) {
  return [&options, resume, &hidden](const std::string& path) {
    const Replacing replacing = !options.overwrite                              ? Replacing::nothing
                                : resume != nullptr && resume->has_record(path) ? Replacing::known_own
                                : options.overwrite_any                         ? Replacing::any
                                                                                : Replacing::own;
    return WriteRules{replacing, resume != nullptr ? resume->owner() : "", &hidden};
  };
}

/// Returns the inputs that were put off; see FileWorkload.
Indices run_files(const RunPlan& run, const std::vector<Input>& inputs, Indices left,
                  const ScheduleOptions& schedule, bool defers, Tally& tally, Timeline& timeline) {
  FileWorkload workload(run, inputs, std::move(left), tally, defers);
  const ScheduleResult result = run_schedule(workload, schedule, timeline);
  workload.conclude();
  if (result.device_error && !schedule.required_device)
    tally.warn(fmt::format("{}; the CPU did the rest", result.device_error->what()));
  tally.update([&](BatchSummary& summary) {
    if (!result.device_name.empty()) summary.device = result.device_name;
    if (result.device_error && schedule.required_device) summary.device_lost = result.device_error;
    summary.device_batches += result.device_batches;
    summary.device_items += result.device_items;
    summary.peak_device_bytes = std::max(summary.peak_device_bytes, result.peak_device_bytes);
  });
  return workload.deferred();
}

/// For inputs that may have failed only because their neighbours took the memory.
ScheduleOptions one_at_a_time(ScheduleOptions schedule) {
  schedule.threads = 1;
  schedule.memory_bytes = 0;
  schedule.optional_device = nullptr;
  return schedule;
}

}  // namespace

BatchSummary run_batch(const BatchOptions& options, const std::vector<StepOptions>& steps,
                       BatchObserver& observer) {
  if (options.overwrite_any && !options.overwrite) refuse("`overwrite` contradicts `no_clobber`");
  Timeline timeline(options.trace);
  const Chain chain = make_chain(steps, options);
  const Outputs outputs(options, chain);
  const Resources resources = available_resources();
  ScheduleOptions schedule = schedule_on_host(options, resources);
  StartingDevice named =
      options.dry_run ? StartingDevice() : start_named_device(options.device, schedule.memory_bytes);

  Discovery found = find_inputs(options, chain, outputs, schedule.threads);
  std::vector<Input>& inputs = found.inputs;
  const bool chooses_device = !options.dry_run && options.device.kind == DeviceChoice::Kind::automatic;
  const GpuUse use = chooses_device ? gpu_use_for(chain, inputs, schedule.threads) : GpuUse::never;
  if (options.shard)
    std::erase_if(inputs, [&](const Input& input) { return !is_in_shard(input, *options.shard); });
  const auto resume = options.resume ? std::make_unique<Resume>(options, steps, chain, outputs) : nullptr;
  const std::shared_ptr<Device> named_device = named.valid() ? named.get() : nullptr;
  observer.planned(inputs.size());

  Tally tally(observer, inputs);
  tally.update([&](BatchSummary& summary) {
    summary.passed_over = found.passed_over;
    summary.threads = schedule.threads;
  });
  schedule.abort = &tally.has_failed();
  HiddenFiles hidden;
  std::jthread watchdog;
  if (options.stop != nullptr && options.exit_if_stuck) {
    watchdog = start_watchdog(*options.stop, [&] {
      hidden.abandon();
      tally.give_up(options.exit_if_stuck);
    });
  }
  if (resume && !options.dry_run && !inputs.empty())
    tally.keep_records([&] { resume->open_for_writing(inputs); });
  const double check_start = timeline.now();
  Indices left = inputs_left(inputs, resume.get(), schedule, tally, timeline);
  const double check_seconds = timeline.now() - check_start;
  schedule.required_device = named_device;
  choose_devices(use, chain, inputs, left, schedule, tally);
  tally.update([&](BatchSummary& summary) {
    summary.startup_seconds = timeline.now() - check_seconds;
    if (named_device) summary.device = named_device->name();
  });

  const RunPlan run{
      options,
      chain,
      outputs,
      resume.get(),
      write_rules(options, resume.get(), hidden),
      schedule.threads,
      static_cast<int>(std::max<std::size_t>(schedule.threads / std::max<std::size_t>(left.size(), 1), 1)),
      schedule.memory_bytes,
      resources.memory_bytes};
  // A stack's rows, and a run that stops at a failure, must keep their order.
  const bool defers = !options.stack && !options.fail_fast;
  left = run_files(run, inputs, std::move(left), schedule, defers, tally, timeline);
  if (!left.empty()) run_files(run, inputs, std::move(left), one_at_a_time(schedule), false, tally, timeline);
  if (resume) tally.keep_records([&] { resume->close(); });
  watchdog = {};

  BatchSummary summary = tally.take_summary();
  summary.stages = timeline.totals();
  for (std::size_t i = 0; i < chain.size(); ++i)
    summary.steps.push_back({chain[i].traits.name, timeline.phase_total(i + 1)});
  summary.trace = timeline.take_events();
  return summary;
}

}  // namespace warpline
