#pragma once

#include <span>

#include "core/listed_box.h"
#include "graph/step.h"

namespace warpline {

/// With `CropOptions::boxes`, these are a sample's parameters, and it has a part for each.
using ListedBoxes = std::span<const ListedBox>;

class CropStep final : public Step {
 public:
  /// Throws UsageError.
  CropStep(CropOptions options, std::uint64_t max_pixels);

  StepTraits traits() const override;
  std::optional<Outline> shape(Outline input, const StepInput& given) const override;
  std::optional<Box> box_needed(Size full, const StepInput& given) const override;

 private:
  StepPlan add_actions(Program& program, const StepInput& input, const Outline& result) const override;
  Box box_for(Size picture, const StepInput& input) const;
  Box placed_box(Size picture) const;
  bool may_pad() const { return options_.boxes.empty() && options_.background != kDefaultBackground; }
  bool pads_with_alpha() const { return may_pad() && options_.background.alpha < 255; }

  CropOptions options_;
  std::uint64_t max_pixels_;
  /// It is unset if a table gives the boxes.
  std::optional<Size> size_;
};

}  // namespace warpline
