#pragma once

#include "data/progress.h"
#include "data/reader.h"
#include "data/writer.h"
#include "engine/run_plan.h"
#include "runtime/scheduler.h"

namespace warpline {

/// Leads each sample of a reader through the run's graph to a writer.
class SampleWorkload final : public Workload {
 public:
  /// The arguments must outlive it.
  SampleWorkload(const RunPlan& run, Reader& reader, Writer& writer)
      : run_(run), reader_(reader), writer_(writer) {}

  bool has(std::size_t index) override { return reader_.has(index); }
  bool is_backlogged() const override { return writer_.is_backlogged() || reader_.is_waiting(); }
  void set_waker(const std::function<void()>& wake) override { reader_.set_waker(wake); }
  bool is_ordered() const override { return writer_.is_ordered(); }
  std::unique_ptr<Job> open(std::size_t index) override;
  void finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) override;

 private:
  const RunPlan& run_;
  Reader& reader_;
  Writer& writer_;
};

/// Runs such a workload to its end, and adds what the devices did to the summary.
void run_samples(const RunPlan& run, Reader& reader, Writer& writer, const ScheduleOptions& schedule,
                 Progress& progress, Timeline& timeline);

}  // namespace warpline
