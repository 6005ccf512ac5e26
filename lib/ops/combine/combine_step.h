#pragma once

#include "graph/step.h"
#include "ops/combine/coverage.h"
#include "warpline/combine.h"

namespace warpline {

/// Gives one picture as a Reduction takes it, or the combined picture as it is stored. The combining itself
/// is a writer's work.
class CombineStep final : public Step {
 public:
  /// These are the parameters of a picture that has been aligned.
  struct Placing {
    /// It leads to the canvas.
    Matrix matrix;
    /// The result is this part of the canvas.
    Box box;
  };

  explicit CombineStep(const CombineOptions& options)
      : warp_(options.align.warp), aligns_(options.aligns()) {}

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;

  WarpOptions warp_;
  bool aligns_;
};

}  // namespace warpline
