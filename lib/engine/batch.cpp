#include "warpline/batch.h"

#include <algorithm>

#include "core/error.h"
#include "engine/devices.h"
#include "engine/file_workload.h"
#include "engine/format_options.h"
#include "engine/inputs.h"
#include "engine/resume_check.h"
#include "pipeline/resources.h"
#include "pipeline/selection.h"

namespace warpline {
namespace {

ScheduleOptions schedule_on_host(const BatchOptions& options, const Resources& resources) {
  ScheduleOptions schedule;
  schedule.threads = options.threads > 0 ? options.threads : resources.threads;
  // The other half is for the codecs' own memory, and for files in tmpfs, which count against a cgroup.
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

void summarise_devices(const ScheduleOptions& schedule, const ScheduleResult& result, BatchSummary& summary,
                       BatchObserver& observer) {
  if (schedule.required_device) {
    summary.device = schedule.required_device->name();
    summary.device_lost = result.device_error;
  } else {
    if (!result.device_name.empty()) summary.device = result.device_name;
    if (result.device_error)
      observer.warned(fmt::format("{}; the CPU did the rest", result.device_error->what()));
  }
  summary.device_batches = result.device_batches;
  summary.device_items = result.device_items;
  summary.peak_device_bytes = result.peak_device_bytes;
}

}  // namespace

BatchSummary run_batch(const BatchOptions& options, const std::vector<StepOptions>& steps,
                       BatchObserver& observer) {
  Timeline timeline(options.trace);
  const Chain chain = make_chain(steps, options);
  const Outputs outputs(options, chain.back().traits);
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

  BatchSummary summary;
  summary.passed_over = found.passed_over;
  summary.threads = schedule.threads;
  Tally tally(observer, summary);
  if (resume && !options.dry_run && !inputs.empty())
    tally.keep_records([&] { resume->open_for_writing(inputs); });
  const double check_start = timeline.now();
  Indices left = inputs_left(inputs, resume.get(), schedule, tally, timeline);
  const double check_seconds = timeline.now() - check_start;
  schedule.required_device = named_device;
  choose_devices(use, chain, inputs, left, schedule, observer);
  summary.startup_seconds = timeline.now() - check_seconds;

  const JpegWrapper jpeg(encode_options(options, Format::jpg));
  const RunPlan run{
      options,
      chain,
      outputs,
      jpeg,
      resume.get(),
      schedule.threads,
      static_cast<int>(std::max<std::size_t>(schedule.threads / std::max<std::size_t>(left.size(), 1), 1)),
      schedule.memory_bytes,
      resources.memory_bytes};
  FileWorkload workload(run, inputs, std::move(left), tally);
  const ScheduleResult result = run_schedule(workload, schedule, timeline);
  workload.conclude(summary);
  if (resume) tally.keep_records([&] { resume->close(); });

  summarise_devices(schedule, result, summary, observer);
  summary.stages = timeline.totals();
  for (std::size_t i = 0; i < chain.size(); ++i)
    summary.steps.push_back({chain[i].traits.name, timeline.phase_total(i + 1)});
  summary.trace = timeline.take_events();
  return summary;
}

}  // namespace warpline
