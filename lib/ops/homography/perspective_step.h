#pragma once

#include "graph/step.h"
#include "kernels/homography/homography.h"

namespace warpline {

class PerspectiveStep final : public Step {
 public:
  /// Throws UsageError.
  PerspectiveStep(PerspectiveOptions options, std::uint64_t max_pixels);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  PerspectiveOptions options_;
  std::uint64_t max_pixels_;
  /// This maps the input to the output, before any offset.
  math::Matrix3<double> matrix_{};
  /// This is unset where the input decides the result's size.
  std::optional<Size> size_;
};

}  // namespace warpline
