#include "warpline/batch.h"

#include <algorithm>

#include "core/error.h"
#include "data/audit/audit_writer.h"
#include "data/files/file_reader.h"
#include "data/files/selection.h"
#include "data/pipes/pipe_writer.h"
#include "data/stack/stack_writer.h"
#include "data/tar/tar_reader.h"
#include "data/tar/tar_writer.h"
#include "engine/devices.h"
#include "engine/resume_check.h"
#include "engine/sample_workload.h"
#include "engine/spanning/combination.h"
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

Indices inputs_left(const RunPlan& run, const std::vector<Input>& inputs, const Resume* resume,
                    const ScheduleOptions& schedule, Progress& progress, Timeline& timeline) {
  if (resume == nullptr) return all_of(inputs);
  ResumeCheck check(*resume, run, inputs, progress);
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

/// How much of one result, or of one member in a pipe, may wait in memory. Every thread may hold a few.
std::size_t spool_bytes_for(const ScheduleOptions& schedule) {
  return std::clamp<std::size_t>(schedule.memory_bytes / (std::size_t{4} * schedule.threads), kMiB,
                                 64 * kMiB);
}

/// Skips the inputs whose archive has a name that is taken and may not be replaced, before any is read.
void skip_kept_out(const Destination& to, const std::vector<Input>& inputs, Indices& left) {
  if (to.options.overwrite || to.options.dry_run) return;
  std::erase_if(left, [&](std::size_t index) {
    const Input& input = inputs[index];
    const bool skips = input.error == 0 && !to.outputs.archive_of(input).empty() && to.is_kept_out(input);
    if (skips) to.progress.skip(index);
    return skips;
  });
}

/// For inputs that may have failed only because their neighbours took the memory.
ScheduleOptions one_at_a_time(ScheduleOptions schedule) {
  schedule.threads = 1;
  schedule.memory_bytes = 0;
  schedule.optional_device = nullptr;
  return schedule;
}

bool has_archive(const std::vector<Input>& inputs, const Indices& chosen) {
  return std::ranges::any_of(chosen, [&](std::size_t index) { return inputs[index].is_archive; });
}

/// Returns null if `files` takes all the results.
std::unique_ptr<Writer> writer_for(const RunPlan& run, const Destination& to,
                                   const std::vector<Input>& inputs, bool reads_archives, Writer& files) {
  using enum Outputs::Target;
  const Outputs::Target target = run.outputs.target();
  if (run.options.dry_run) return std::make_unique<DryRunWriter>(to);
  if (run.audit != nullptr) return std::make_unique<AuditWriter>(to.progress, *run.audit, run.threads);
  if (target == stack) return std::make_unique<StackWriter>(to, inputs);
  if (target == archive || reads_archives) {
    // Enough may wait for a slow sample that a GPU's batches stay full.
    return std::make_unique<TarWriter>(to, inputs, files,
                                       std::min<std::uint64_t>(run.memory_bytes / 4, 512 * kMiB));
  }
  return target == standard_output ? std::make_unique<PipeWriter>(to) : nullptr;
}

/// Chooses the reader and the writer for the inputs that are `left`, and runs them.
void run_inputs(const RunPlan& run, const Destination& to, const std::vector<Input>& inputs,
                const Indices& left, const ScheduleOptions& schedule, Timeline& timeline) {
  const bool reads_archives = !run.options.dry_run && has_archive(inputs, left);
  std::unique_ptr<Reader> reader = std::make_unique<FileReader>(inputs, left);
  if (reads_archives)
    reader = std::make_unique<TarReader>(inputs, left, run.chain, run.options.exclude, to.spool_bytes);
  // A run that stops at a failure must keep its order.
  FileWriter files(to, !run.options.fail_fast);
  const std::unique_ptr<Writer> other = writer_for(run, to, inputs, reads_archives, files);
  run_samples(run, *reader, other ? *other : files, schedule, to.progress, timeline);

  const Indices deferred = files.take_deferred();
  if (deferred.empty()) return;
  FileReader again(inputs, deferred);
  FileWriter last_try(to, false);
  run_samples(run, again, last_try, one_at_a_time(schedule), to.progress, timeline);
}

}  // namespace

BatchSummary run_batch(const BatchOptions& options, const std::vector<StepOptions>& steps,
                       BatchObserver& observer) {
  if (options.overwrite_any && !options.overwrite) refuse("`overwrite` contradicts `no_clobber`");
  Timeline timeline(options.trace);
  const Chain chain(steps, options);
  const Outputs outputs(options, chain);
  const auto* combine = std::get_if<CombineOptions>(&steps.back());
  const std::unique_ptr<Survey> survey = Survey::for_step(steps.back(), options);
  const Resources resources = available_resources();
  ScheduleOptions schedule = schedule_on_host(options, resources);
  StartingDevice named =
      options.dry_run ? StartingDevice() : start_named_device(options.device, schedule.memory_bytes);

  Discovery found = find_inputs(options, chain, outputs, schedule.threads, observer);
  std::vector<Input>& inputs = found.inputs;
  const bool chooses_device = !options.dry_run && options.device.kind == DeviceChoice::Kind::automatic;
  const GpuUse use = chooses_device ? gpu_use_for(chain, inputs, schedule.threads) : GpuUse::never;
  if (options.shard)
    std::erase_if(inputs, [&](const Input& input) { return !is_in_shard(input, *options.shard); });
  const auto resume = options.resume ? std::make_unique<Resume>(options, steps, chain, outputs) : nullptr;
  const std::shared_ptr<Device> named_device = named.valid() ? named.get() : nullptr;
  observer.planned(inputs.size());

  Progress progress(observer, inputs);
  progress.update([&](BatchSummary& summary) {
    summary.passed_over = found.passed_over;
    summary.threads = schedule.threads;
  });
  schedule.abort = &progress.has_failed();
  HiddenFiles hidden;
  std::jthread watchdog;
  if (options.stop != nullptr && options.exit_if_stuck) {
    watchdog = start_watchdog(*options.stop, [&] {
      hidden.abandon();
      progress.give_up(options.exit_if_stuck);
    });
  }
  if (resume && !options.dry_run && !inputs.empty())
    progress.keep_records([&] { resume->open_for_writing(inputs); });
  const double check_start = timeline.now();
  RunPlan run{options,
              chain,
              outputs,
              nullptr,
              schedule.threads,
              1,
              schedule.memory_bytes,
              resources.memory_bytes,
              std::get_if<AuditOptions>(&steps.back())};
  Indices left = inputs_left(run, inputs, resume.get(), schedule, progress, timeline);
  const Destination destination{options,      outputs,  write_rules(options, resume.get(), hidden),
                                resume.get(), progress, spool_bytes_for(schedule)};
  skip_kept_out(destination, inputs, left);
  const double check_seconds = timeline.now() - check_start;
  schedule.required_device = named_device;
  choose_devices(use, chain, inputs, left, schedule, progress);
  progress.update([&](BatchSummary& summary) {
    summary.startup_seconds = timeline.now() - check_seconds;
    if (named_device) summary.device = named_device->name();
  });

  const std::size_t samples = has_archive(inputs, left) ? SIZE_MAX : std::max<std::size_t>(left.size(), 1);
  run.resume = resume.get();
  run.threads_per_sample = static_cast<int>(std::max<std::size_t>(schedule.threads / samples, 1));
  const OuterRun outer{run, schedule, progress, timeline};
  if (combine != nullptr && !options.dry_run) {
    combine_inputs(outer, *combine, survey.get(), inputs, destination);
  } else {
    if (survey && !options.dry_run) run.arguments_for = survey->align_sequences(outer, inputs);
    run_inputs(run, destination, inputs, left, schedule, timeline);
  }
  if (resume) progress.keep_records([&] { resume->close(); });
  watchdog = {};

  BatchSummary summary = progress.take_summary();
  summary.stages = timeline.totals();
  for (std::size_t i = 0; i < chain.size(); ++i)
    summary.steps.push_back({chain[i].traits.name, timeline.phase_total(i + 1)});
  summary.trace = timeline.take_events();
  return summary;
}

}  // namespace warpline
