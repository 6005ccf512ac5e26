#pragma once

#include "graph/step.h"
#include "kernels/homography/fit_problem.h"

namespace warpline {

/// Fits (N, 4) or (B, N, 4). It has no output but its record.
class FitStep final : public Step {
 public:
  /// Throws UsageError.
  explicit FitStep(FitOptions options);

  StepTraits traits() const override;
  Outlines outline(Outline input, const Layout* operand) const override;
  StepPlan plan(Program& program, const StepInput& input) const override;

 private:
  FitOptions options_;
  math::FitSettings settings_;
};

}  // namespace warpline
