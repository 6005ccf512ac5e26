#pragma once

#include "graph/step.h"

namespace warpline {

/// Measures a picture, or the first of a batch. Its host stage gives all of a PictureAudit that depends on
/// the pixels alone.
class AuditStep final : public Step {
 public:
  AuditStep();

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;

  /// These lead from the gray picture to the coefficients of its hash.
  std::unique_ptr<const Step> resize_;
  std::unique_ptr<const Step> transform_;
};

}  // namespace warpline
