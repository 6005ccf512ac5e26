#pragma once

#include <mutex>

#include "graph/step.h"
#include "ops/align/align_action.h"
#include "ops/align/align_report.h"
#include "ops/align/overlap.h"

namespace warpline {

inline constexpr double kCoreSecondsToAlign = 0.2;

/// An alignment with the sizes that it speaks of. It is what an AlignStep gives as its `findings`.
struct AlignedPicture {
  AlignResult result;
  Size picture;
  Size reference;
  std::optional<Resolution> reference_resolution;
};

/// Aligns a picture to its operand, the reference. A sample that has an AlignedPicture as its parameters is
/// only warped by that.
class AlignStep final : public Step {
 public:
  /// Throws UsageError.
  AlignStep(AlignOptions options, std::uint64_t max_pixels);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;
  void check_operand(std::string_view name, const Layout& operand) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  StepPlan plan_known(Program& program, const StepInput& input, const AlignedPicture& known) const;
  Size canvas_for(Size reference) const;
  PreparedReference form_of(const Layout& reference) const;
  Operand prepared(const Operand& reference, int threads) const;

  AlignOptions options_;
  std::uint64_t max_pixels_;
  AlignSettings settings_;
  /// This is unset if the result has the reference's size.
  std::optional<Size> size_;
  mutable std::mutex mutex_;
  /// Where all inputs have one reference, its features are found on first use and kept here.
  mutable std::shared_ptr<const Buffer> shared_reference_;
};

}  // namespace warpline
