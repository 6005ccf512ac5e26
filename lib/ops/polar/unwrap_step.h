#pragma once

#include "graph/step.h"

namespace warpline {

class UnwrapStep final : public Step {
 public:
  /// Throws UsageError.
  UnwrapStep(const UnwrapOptions& options, std::uint64_t max_pixels);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  /// Plans with this step's own options, and takes none from a forward transform.
  StepPlan plan_as_given(Program& program, Slot slot, Annotations annotations) const;
  TransformNote note() const;
  /// Returns the size of the picture that holds the disc, before a `--center` moves its far corner. The
  /// default centre and radius follow from that size.
  Size disc_size(Size source) const;
  Size result_size(Size disc) const;
  double radius_in(Size disc) const;

  UnwrapOptions options_;
  std::uint64_t max_pixels_;
  std::optional<Size> size_;
};

}  // namespace warpline
