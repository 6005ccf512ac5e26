#include "ops/combine/combine_step.h"

#include "ops/align/align_step.h"
#include "ops/convert/convert.h"
#include "ops/convert/fill.h"
#include "ops/warp/warp.h"

namespace warpline {

StepTraits CombineStep::traits() const {
  return {.name = "combine",
          .input = {.treats_channels_alone = true},
          .device = {.gains_from_gpu = aligns_, .core_seconds_per_input = kCoreSecondsToAlign},
          .spans_inputs = true,
          .combines = true};
}

std::optional<Outline> CombineStep::shape(Outline input, const StepInput& /*given*/) const {
  return warped_shape(std::move(input), std::nullopt, warp_);
}

StepPlan CombineStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  const auto* placing = input.parameters<Placing>();
  if (placing == nullptr) return {.outputs = {plan_label_type(program, input.slot)}};
  // The coverage tells which pixels count, and none of those may take in the background.
  WarpOptions warp = warp_;
  warp.border = Border::replicate;
  const Box& box = placing->box;
  const math::PerspectiveMap map{placing->matrix.inverse() *
                                 translation(static_cast<double>(box.left), static_cast<double>(box.top))};
  Annotations annotations = input.annotations;
  const Slot warped = plan_warp(program, input.slot, annotations, map, box.size, warp);
  return {.outputs = {plan_alpha_for(program, warped, warp.background)}, .annotations = {annotations}};
}

}  // namespace warpline
