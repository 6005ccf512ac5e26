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
  Outlines outline(Outline input, const Layout* operand) const override;
  void check_operand(const Layout& operand) const override;
  StepPlan plan(Program& program, const StepInput& input) const override;

 private:
  Operand prepared(const Operand& reference, int threads) const;

  AlignOptions options_;
  std::uint64_t max_pixels_;
  math::FitSettings settings_;
  /// Unset for the reference's.
  std::optional<Size> size_;
  mutable std::mutex mutex_;
  /// Made on first use, where all inputs have one reference.
  mutable std::shared_ptr<const Buffer> shared_reference_;
};

/// The fit in the first output of an AlignAction, with its mask if `mask` is not null.
HomographyFit read_alignment(const Payload& alignment, const Payload* mask);

}  // namespace warpline
