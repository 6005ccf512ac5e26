#pragma once

#include "graph/step.h"
#include "ops/polar/field_preview.h"
#include "ops/polar/spectrum_action.h"

namespace warpline {

class PolarStep final : public Step {
 public:
  /// Throws UsageError.
  explicit PolarStep(PolarOptions options);

  StepTraits traits() const override;
  Outlines outline(Outline input, const Layout* operand) const override;
  void check_operand(const Layout& operand) const override;
  StepPlan plan(Program& program, const StepInput& input) const override;
  Payload preview(std::span<const Payload> outputs) const override;

 private:
  Packing given_packing() const;
  Packing result_packing() const;
  bool writes_degrees() const {
    return !options_.inverse && options_.angles.in_degrees && options_.only != PolarPart::magnitude;
  }
  bool gives_picture() const { return options_.inverse && options_.mode == PolarMode::spectrum; }
  bool narrow_to_points(Outline& input, PolarMode mode, const Layout* operand) const;
  /// Also tells the layout of one plane of the result.
  StepPlan plan_values(Program& program, const StepInput& input, AngleFormat angles, Layout& points) const;
  std::vector<Slot> plan_spectrum(Program& program, Slot slot) const;
  StepPlan plan_inverse(Program& program, const StepInput& input) const;
  FieldPreviewStyle preview_style() const;

  /// Its mode is unset only where the input decides.
  PolarOptions options_;
  std::shared_ptr<HostFftCaches> ffts_ = std::make_shared<HostFftCaches>();
};

}  // namespace warpline
