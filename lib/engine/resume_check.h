#pragma once

#include "data/resume/resume.h"
#include "engine/tally.h"
#include "runtime/workload.h"

namespace warpline {

/// Under `--resume`, goes through the inputs first, and skips those that are done.
class ResumeCheck final : public Workload {
 public:
  ResumeCheck(const Resume& resume, const std::vector<Input>& inputs, Tally& tally)
      : resume_(resume), inputs_(inputs), tally_(tally), is_done_(inputs.size()) {}

  bool has(std::size_t index) override { return index < inputs_.size(); }
  bool is_ordered() const override { return false; }
  std::unique_ptr<Job> open(std::size_t index) override;
  void finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) override;

  /// After the run: the others.
  Indices left() const;

 private:
  const Resume& resume_;
  const std::vector<Input>& inputs_;
  Tally& tally_;
  Bytes is_done_;
};

}  // namespace warpline
