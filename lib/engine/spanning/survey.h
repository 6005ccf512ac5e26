#pragma once

#include "data/frames/frame_list.h"
#include "engine/spanning/inner_run.h"
#include "ops/align/sequence_paths.h"

namespace warpline {

/// What a survey found for one frame. With neither member set, the run ended before it came to the frame.
struct Surveyed {
  std::optional<AlignedPicture> alignment;
  /// It is set if the frame could not be compared at all.
  std::optional<InputError> error;

  bool is_reliable() const { return alignment && alignment->result.fit.verdict == math::Verdict::reliable; }
};

/// Finds the matrices of all the frames of a run before any is warped.
class Survey {
 public:
  /// Returns null if the step needs none. Throws UsageError.
  static std::unique_ptr<Survey> for_step(const StepOptions& step, const BatchOptions& options);

  Survey(const AlignOptions& options, const BatchOptions& batch);

  /// Aligns those frames to the reference, or as one sequence to the first of them that can be read.
  std::vector<Surveyed> align(const OuterRun& outer, const FrameList& frames,
                              std::span<const FrameId> chosen) const;

  /// Each input with several frames is a sequence, and the others together are one more. Returns the run's
  /// `RunPlan::arguments_for`. `inputs` must outlive that.
  decltype(RunPlan::arguments_for) align_sequences(const OuterRun& outer,
                                                   const std::vector<Input>& inputs) const;

 private:
  class Walk;

  std::vector<Surveyed> align_to_reference(const OuterRun& outer, const FrameList& frames,
                                           std::span<const FrameId> chosen) const;
  std::vector<Surveyed> run(const OuterRun& outer, const std::vector<Input>& inputs,
                            const std::function<StepArguments(std::size_t)>& arguments_for) const;
  /// Returns the alignment of a reference to itself.
  AlignedPicture identity_of(const Operand& reference) const;

  AlignOptions options_;
  InnerRun inner_;
};

}  // namespace warpline
