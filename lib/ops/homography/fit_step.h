#pragma once

#include "graph/step.h"
#include "ops/homography/fit_action.h"

namespace warpline {

/// Fits a table of the shape (N, 4), or each of (B, N, 4). It has no output but its record. A sample of the
/// shape (N, 4) may bring TableStarts as its parameters, and then holds tables of different lengths.
class FitStep final : public Step {
 public:
  /// Throws UsageError.
  explicit FitStep(FitOptions options);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  FitOptions options_;
  math::FitSettings settings_;
};

/// Returns the starts of the tables in an array that has passed FitStep's `shape`. Throws InputError.
TableStarts table_starts(const Shape& matches);

}  // namespace warpline
