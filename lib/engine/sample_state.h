#pragma once

#include <algorithm>
#include <mutex>

#include "data/writer.h"
#include "engine/run_plan.h"

namespace warpline {

/// What all the frames of one sample share. It is fixed once the sample is loaded, but for its `ending`.
class SampleState {
 public:
  struct OpenOperand {
    std::size_t step;
    std::shared_ptr<OperandFile> file;
    /// All the samples of the run have this same file.
    bool is_shared;
  };

  SampleState(const RunPlan& of_run, const Input& of_input) : run(of_run), input(of_input) {}

  /// Runs `change` on what will be told of the sample. Any thread may call this.
  template <typename Change>
  void note(Change change) {
    const std::lock_guard lock(mutex_);
    change(ending_);
  }
  /// Adds a warning, unless the sample has it already.
  void warn(const std::string& warning) {
    note([&](Ending& ending) {
      if (std::ranges::count(ending.warnings, warning) == 0) ending.warnings.push_back(warning);
    });
  }
  void warn_of(const Decoder& decoder) {
    for (const std::string& warning : decoder.warnings()) {
      if (!has_chosen_frames || warning != Decoder::kSeveralFrames) warn(warning);
    }
  }
  Ending take_ending() { return std::move(ending_); }

  const RunPlan& run;
  const Input& input;
  /// The name of the format that its content has.
  std::string_view format;
  std::vector<OpenOperand> operands;
  /// These give each step its whole operands.
  std::vector<StepArguments> arguments;
  /// The transform that the input is the result of, if a file beside it tells so.
  std::optional<TransformNote> transform;
  /// The options or the formats have decided which frames are taken, so a decoder need not warn of them.
  bool has_chosen_frames = false;

 private:
  std::mutex mutex_;
  Ending ending_;
};

}  // namespace warpline
