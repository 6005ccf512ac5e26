#include "warpline/batch.h"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <system_error>

#include "core/error.h"
#include "core/paths.h"
#include "engine/devices.h"
#include "engine/file_job.h"
#include "pipeline/plan_check.h"
#include "pipeline/resources.h"

namespace warpline {
namespace {

InputError error_of(const Input& input) {
  return {ErrorCode::unreadable, "cannot open: " + std::generic_category().message(input.error)};
}

/// The inputs of a run as files, and the tally of how they ended.
class FileWorkload final : public Workload {
 public:
  FileWorkload(const RunPlan& run, const std::vector<Input>& inputs, BatchObserver& observer,
               BatchSummary& summary)
      : run_(run), inputs_(inputs), observer_(observer), summary_(summary) {}

  std::size_t size() const override { return inputs_.size(); }
  bool is_ordered() const override { return false; }

  std::unique_ptr<Job> open(std::size_t index) override {
    const Input& input = inputs_[index];
    if (input.error != 0) throw error_of(input);
    std::vector<std::string> paths = run_.outputs.paths_of(input);
    if (run_.options.dry_run || is_kept_out(paths)) return nullptr;
    return std::make_unique<FileJob>(run_, input, std::move(paths));
  }

  void finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) override {
    FileJob::Notes notes = job ? static_cast<FileJob&>(*job).take_notes() : FileJob::Notes();
    job.reset();
    InputResult result{
        index,         inputs_[index].path,       InputResult::Status::skipped, std::move(notes.written),
        outcome.error, std::move(notes.warnings), std::move(notes.record)};
    if (outcome.error) {
      result.status = InputResult::Status::failed;
    } else if (outcome.committed && !(result.outputs.empty() && result.record.empty())) {
      result.status = InputResult::Status::ok;
    } else if (run_.options.dry_run && inputs_[index].error == 0) {
      result.outputs = run_.outputs.paths_of(inputs_[index]);
      if (is_kept_out(result.outputs)) result.outputs.clear();
    }

    const std::lock_guard lock(mutex_);
    summary_.replaced += notes.replaced;
    if (result.status == InputResult::Status::ok) {
      ++summary_.done;
      summary_.input_pixels += notes.input_pixels;
      summary_.decoded += notes.decoded;
      summary_.encoded += notes.encoded;
      summary_.profiles_dropped += notes.dropped_profile ? 1 : 0;
    } else {
      ++(outcome.error ? summary_.failed : summary_.skipped);
    }
    observer_.finished(result);
  }

 private:
  bool is_kept_out(const std::vector<std::string>& paths) const {
    return !run_.options.overwrite && std::ranges::any_of(paths, is_taken);
  }

  const RunPlan& run_;
  const std::vector<Input>& inputs_;
  BatchObserver& observer_;
  BatchSummary& summary_;
  std::mutex mutex_;
};

std::vector<Input> operand_files(const Chain& chain, const std::vector<Input>& inputs) {
  std::vector<Input> files;
  for (const Link& link : chain) {
    if (!link.traits.also_reads.empty()) files.push_back({link.traits.also_reads});
    if (!link.with) continue;
    for (const Input& input : std::span(inputs).first(link.with->file() ? 1 : inputs.size())) {
      for (const std::string& path : link.with->paths_for(input))
        files.push_back({path, 0, status_of(path) ? 0 : errno});
    }
  }
  return files;
}

void check_inputs(const Discovery& found, const BatchOptions& options, const Outputs& outputs,
                  const Chain& chain) {
  if (std::ranges::none_of(found.inputs, [](const Input& input) { return input.error == 0; })) {
    if (!found.inputs.empty())
      refuse("no usable input: {}: {}", found.inputs[0].path, error_of(found.inputs[0]).what());
    refuse("no usable input: found no {} ({} passed over)",
           chain.front().traits.table_columns   ? "table of matches (.csv, .tsv, .txt or .npy); to warp "
                                                  "images, add --reference, --matrix or --corners"
           : chain.front().traits.reads_numbers ? ".npy file"
                                                : "file of a format that 'warpline info' lists",
           found.passed_over);
  }
  if (outputs.is_single_file() && (found.walked_a_folder || found.inputs.size() > 1)) {
    if (options.output.empty())
      refuse("only the fit of one input is printed; for several, give -o a folder{}",
             chain.front().traits.table_columns
                 ? "; to align an image to another, put --reference before that"
                 : "");
    refuse("-o {0} names a file, which takes one input file; for a folder of that name write -o {0}/",
           options.output);
  }
  check_plan(
      found.inputs, [&](const Input& input) { return outputs.paths_of(input); },
      operand_files(chain, found.inputs), options.reserved_paths);
}

}  // namespace

BatchSummary run_batch(const BatchOptions& options, const std::vector<StepOptions>& steps,
                       BatchObserver& observer) {
  Timeline timeline(options.trace);
  const Chain chain = make_chain(steps, options);
  const Outputs outputs(options, chain.back().traits);
  const Resources resources = available_resources();
  ScheduleOptions schedule;
  schedule.threads = options.threads > 0 ? options.threads : resources.threads;
  // The other half is for the codecs' own memory, and for files in tmpfs, which count against a cgroup.
  schedule.memory_bytes = options.memory > 0 ? options.memory : resources.memory_bytes / 2;
  schedule.fail_fast = options.fail_fast;
  schedule.stop = options.stop;
  StartingDevice named =
      options.dry_run ? StartingDevice() : start_named_device(options.device, schedule.memory_bytes);

  const StepTraits& first = chain.front().traits;
  const Discovery found = discover_inputs(options.inputs, options.output,
                                          first.table_columns   ? is_table_extension
                                          : first.reads_numbers ? is_numbers_extension
                                                                : is_input_extension);
  check_inputs(found, options, outputs, chain);
  if (named.valid()) schedule.required_device = named.get();
  if (!options.dry_run && options.device.kind == DeviceChoice::Kind::automatic)
    choose_devices(chain, found.inputs, schedule, observer);
  observer.planned(found.inputs.size());

  BatchSummary summary;
  summary.passed_over = found.passed_over;
  summary.threads = schedule.threads;
  summary.startup_seconds = timeline.now();
  const JpegWrapper jpeg(encode_options(options));
  const RunPlan run{options,
                    chain,
                    outputs,
                    jpeg,
                    schedule.threads,
                    static_cast<int>(std::max<std::size_t>(schedule.threads / found.inputs.size(), 1)),
                    schedule.memory_bytes,
                    resources.memory_bytes};
  FileWorkload workload(run, found.inputs, observer, summary);
  const ScheduleResult result = run_schedule(workload, schedule, timeline);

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
  summary.stages = timeline.totals();
  for (std::size_t i = 0; i < chain.size(); ++i)
    summary.steps.push_back({chain[i].traits.name, timeline.phase_total(i + 1)});
  summary.trace = timeline.take_events();
  return summary;
}

}  // namespace warpline
