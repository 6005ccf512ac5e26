#pragma once

#include <mutex>

#include "graph/step.h"
#include "ops/align/align_action.h"

namespace warpline {

/// Aligns a picture to its operand, the reference.
class AlignStep final : public Step {
 public:
  /// Throws UsageError.
  AlignStep(AlignOptions options, std::uint64_t max_pixels);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;
  void check_operand(std::string_view name, const Layout& operand) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  Operand prepared(const Operand& reference, int threads) const;

  AlignOptions options_;
  std::uint64_t max_pixels_;
  math::FitSettings settings_;
  /// This is unset if the result has the reference's size.
  std::optional<Size> size_;
  mutable std::mutex mutex_;
  /// Where all inputs have one reference, its features are found on first use and kept here.
  mutable std::shared_ptr<const Buffer> shared_reference_;
};

/// Reads the fit from the values that an AlignStep observes. It has a mask if the step observes one.
HomographyFit read_alignment(const Named<Payload>& observed);

}  // namespace warpline
