#include "engine/sample_workload.h"

#include "engine/sample_job.h"

namespace warpline {

std::unique_ptr<Job> SampleWorkload::open(std::size_t index) {
  const Sample sample = reader_.get(index);
  if (sample.error) throw InputError(*sample.error);
  std::unique_ptr<Sink> sink = sample.kind == Sample::Kind::data ? writer_.open(sample) : nullptr;
  return sink ? std::make_unique<SampleJob>(run_, *sample.input, std::move(sink), sample.draws) : nullptr;
}

void SampleWorkload::finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) {
  Ending ending = job ? static_cast<SampleJob&>(*job).take_ending() : Ending();
  job.reset();
  ending.is_committed = outcome.committed;
  ending.error = outcome.error;
  // Whatever stops a run stays so. An archive that is left unread therefore ends as cut short too.
  ending.is_cut_short = outcome.was_stopped || (!outcome.committed && writer_.has_failed());
  if (ending.is_cut_short) reader_.stop();
  writer_.finish(reader_.get(index), std::move(ending));
  reader_.release(index);
}

void run_samples(const RunPlan& run, Reader& reader, Writer& writer, const ScheduleOptions& schedule,
                 Progress& progress, Timeline& timeline) {
  SampleWorkload workload(run, reader, writer);
  const ScheduleResult result = run_schedule(workload, schedule, timeline);
  writer.conclude();
  if (result.device_error && !schedule.required_device)
    progress.warn(fmt::format("{}; the CPU did the rest", result.device_error->what()));
  progress.update([&](BatchSummary& summary) {
    if (!result.device_name.empty()) summary.device = result.device_name;
    if (result.device_error && schedule.required_device) summary.device_lost = result.device_error;
    summary.device_batches += result.device_batches;
    summary.device_items += result.device_items;
    summary.peak_device_bytes = std::max(summary.peak_device_bytes, result.peak_device_bytes);
  });
}

}  // namespace warpline
