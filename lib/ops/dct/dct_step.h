#pragma once

#include "core/shared_cache.h"
#include "graph/step.h"
#include "ops/dct/dct_action.h"

namespace warpline {

class DctStep final : public Step {
 public:
  /// Throws UsageError.
  explicit DctStep(DctOptions options);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  DctAction::Pass plan_pass(const DctOptions& options, const Layout& layout, int axis, Basis basis) const;
  Slot plan_keep(Program& program, Slot slot, const std::vector<int>& axes) const;

  DctOptions options_;
  mutable SharedCache<LineTransform> transforms_;
};

}  // namespace warpline
