#pragma once

#include <cstdint>

#include "core/shared_cache.h"
#include "graph/step.h"
#include "ops/resize/weights.h"
#include "warpline/resize.h"

namespace warpline {

class ResizeStep final : public Step {
 public:
  /// Throws UsageError. An output of more than `max_pixels` fails its input before any table is built.
  /// `cache_bytes` bounds the filter weights that are kept for later inputs.
  ResizeStep(ResizeOptions options, std::uint64_t max_pixels, std::size_t cache_bytes = 8 * kMiB);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;
  std::optional<Size> draft_size(Size full) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  Slot plan_filtered(Program& program, Slot slot, const AxisScaling& across, const AxisScaling& down) const;
  Slot plan_resample(Program& program, Slot slot, const AxisScaling& across, const AxisScaling& down) const;

  ResizeOptions options_;
  std::uint64_t max_pixels_;
  mutable SharedCache<AxisWeights> weights_;
};

}  // namespace warpline
