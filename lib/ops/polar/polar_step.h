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
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;
  std::unique_ptr<const Step> with_operand(std::string_view name) const override;
  void check_operand(std::string_view name, const Layout& operand) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  Packing given_packing() const;
  Packing result_packing() const;
  bool writes_degrees() const {
    return !options_.inverse && options_.angles.in_degrees && options_.only != PolarPart::magnitude;
  }
  bool gives_picture() const { return options_.inverse && options_.mode == PolarMode::spectrum; }
  PolarMode mode_for(bool is_image) const;
  /// Turns the outline of the given parts into that of one plane of them.
  void narrow_to_values(Outline& input, const Operand* second) const;
  /// `points` is the layout of one plane of the result.
  StepPlan plan_values(Program& program, const StepInput& input, AngleFormat angles,
                       const Layout& points) const;
  std::vector<Slot> plan_spectrum(Program& program, Slot slot, const Layout& points) const;
  StepPlan plan_forward(Program& program, const StepInput& input, const Layout& points) const;
  StepPlan plan_inverse(Program& program, const StepInput& input, const Layout& points) const;
  FieldPreviewStyle preview_style() const;

  /// Its mode is unset only where the input decides.
  PolarOptions options_;
  /// The second part, y or the angle, comes as an operand.
  bool has_second_ = false;
  mutable SharedCache<LineTransform> transforms_;
};

}  // namespace warpline
