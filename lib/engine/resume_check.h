#pragma once

#include "data/progress.h"
#include "data/resume/resume.h"
#include "engine/run_plan.h"
#include "runtime/workload.h"

namespace warpline {

/// In a run that resumes, this goes through the inputs first, and skips those that are done.
class ResumeCheck final : public Workload {
 public:
  ResumeCheck(const Resume& resume, const RunPlan& run, const std::vector<Input>& inputs, Progress& progress)
      : resume_(resume), run_(run), inputs_(inputs), progress_(progress), is_done_(inputs.size()) {}

  bool has(std::size_t index) override { return index < inputs_.size(); }
  bool is_ordered() const override { return false; }
  std::unique_ptr<Job> open(std::size_t index) override;
  void finish(std::size_t /*index*/, std::unique_ptr<Job> /*job*/, const Outcome& /*outcome*/) override {}

  /// After the run, this gives the inputs that still need work.
  Indices left() const;

 private:
  std::vector<OutputDetails> describe(const Input& input, const std::vector<Output>& outputs) const;

  const Resume& resume_;
  const RunPlan& run_;
  const std::vector<Input>& inputs_;
  Progress& progress_;
  Bytes is_done_;
};

}  // namespace warpline
