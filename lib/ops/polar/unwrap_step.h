#pragma once

#include "core/step.h"

namespace warpline {

class UnwrapStep final : public Step {
 public:
  /// Throws UsageError.
  UnwrapStep(const UnwrapOptions& options, std::uint64_t max_pixels);

  StepTraits traits() const override;
  Outlines outline(Outline input, const Layout* operand) const override;
  StepPlan plan(Program& program, const StepInput& input) const override;

 private:
  Size result_size(Size source) const;
  double radius_in(Size disc) const;

  UnwrapOptions options_;
  std::uint64_t max_pixels_;
  std::optional<Size> size_;
};

}  // namespace warpline
