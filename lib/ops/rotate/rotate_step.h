#pragma once

#include "graph/step.h"

namespace warpline {

class RotateStep final : public Step {
 public:
  /// Throws UsageError.
  RotateStep(const RotateOptions& options, std::uint64_t max_pixels);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;

  RotateOptions options_;
  std::uint64_t max_pixels_;
  /// For quarter turns, this is the EXIF orientation that does both the turn and the flip.
  std::optional<int> orientation_;
};

}  // namespace warpline
