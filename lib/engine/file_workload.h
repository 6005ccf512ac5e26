#pragma once

#include <atomic>

#include "data/stack/stack.h"
#include "engine/tally.h"

namespace warpline {

/// The inputs that are `left`, as files.
class FileWorkload final : public Workload {
 public:
  /// If it `defers`, an input for which memory ran out is put off, and does not fail.
  FileWorkload(const RunPlan& run, const std::vector<Input>& inputs, Indices left, Tally& tally, bool defers);

  bool has(std::size_t index) override { return index < left_.size(); }
  bool is_ordered() const override { return stack_.has_value(); }
  std::unique_ptr<Job> open(std::size_t index) override;
  void finish(std::size_t index, std::unique_ptr<Job> job, const Outcome& outcome) override;

  /// After the run: keeps the stack, if there is one and no input was left out of it, and tells of its rows.
  void conclude();
  /// After the run: the inputs that were put off.
  Indices deferred();

 private:
  struct Row {
    std::size_t input;
    std::vector<std::string> warnings;
  };

  bool is_kept_out(const std::vector<std::string>& paths) const;
  void list_plan(const Input& input, InputResult& result) const;

  const RunPlan& run_;
  const std::vector<Input>& inputs_;
  Indices left_;
  Tally& tally_;
  bool defers_;
  std::mutex deferred_mutex_;
  Indices deferred_;
  std::optional<Stack> stack_;
  /// Added to in turn, as the rows are written.
  std::vector<Row> rows_;
  std::atomic<bool> was_cut_short_ = false;
  std::atomic<bool> has_told_of_spoiling_ = false;
};

}  // namespace warpline
