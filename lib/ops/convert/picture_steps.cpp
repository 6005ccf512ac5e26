#include "ops/convert/picture_steps.h"

#include <algorithm>

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/convert/nodata.h"
#include "ops/gather/gather.h"
#include "ops/tensor/transpose.h"

namespace warpline {
namespace {

int orientation_of(const StepInput& input) {
  const auto* orientation = input.parameters<Orientation>();
  return orientation != nullptr ? orientation->exif : 1;
}

}  // namespace

std::optional<Outline> ColorStep::shape(Outline input, const StepInput& /*given*/) const {
  input.require_picture();
  return input;
}

StepPlan ColorStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  const auto* tables = input.parameters<ColorParameters>();
  return {{plan_recolor(program, input.slot, tables != nullptr ? *tables : nullptr)}};
}

std::optional<Outline> ChannelsStep::shape(Outline input, const StepInput& /*given*/) const {
  // A complex array that has the right channels already is left as it is.
  const ElementType type = std::exchange(input.type, real_type_of(input.type));
  input.require_picture();
  input.type = type;
  if (input.rank() == 2 ? channels_ == 1 : input.shape.back() == Lengths::exactly(channels_)) return input;
  if (wants_indices_ && !input.narrow_last_axis(1)) {
    fail(ErrorCode::mismatch,
         "`channels` index needs a palette or a gray picture, and this one has {} channels",
         input.shape.back().least);
  }
  const bool keeps_axis = input.rank() == 4 || channels_ > 1;
  input.shape.resize(input.height_axis() + 2);
  if (keeps_axis) input.shape.push_back(Lengths::exactly(channels_));
  return input;
}

StepPlan ChannelsStep::add_actions(Program& program, const StepInput& input,
                                   const Outline& /*result*/) const {
  Layout layout = program.layout(input.slot);
  if (pictures_of(layout).channels == channels_) {
    layout.extra_bands = 0;
    program.relabel(input.slot, layout);
    return {{input.slot}};
  }
  const auto convert = [&](Slot source) {
    return plan_channels(program, source, channels_, background_, input.annotations.encoding);
  };
  // Only gray is computed from several samples.
  const std::optional<double> nodata = input.annotations.nodata;
  return {{nodata && channels_ == 1 && !has_alpha(layout)
               ? plan_around_nodata(program, input.slot, *nodata, convert)
               : convert(input.slot)}};
}

std::optional<Outline> OrientStep::shape(Outline input, const StepInput& given) const {
  return oriented_shape(std::move(input), orientation_of(given));
}

StepPlan OrientStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  return {{plan_orient(program, input.slot, orientation_of(input))}};
}

std::optional<Outline> NormaliseStep::shape(Outline input, const StepInput& /*given*/) const {
  input.require_picture();
  input.type = type_;
  return input;
}

StepPlan NormaliseStep::add_actions(Program& program, const StepInput& input,
                                    const Outline& /*result*/) const {
  const Layout layout = program.layout(input.slot);
  const std::optional<double> nodata = input.annotations.nodata;
  const Slot slot = nodata ? plan_hide_nodata(program, input.slot, *nodata) : input.slot;
  return {{plan_normalise(program, slot, type_, is_unbounded(layout) ? 1 : white_level(layout), mean_,
                          deviation_)}};
}

std::optional<Outline> ChannelsFirstStep::shape(Outline input, const StepInput& /*given*/) const {
  input.require_picture();
  if (input.rank() == 2) input.shape.push_back(Lengths::exactly(1));
  std::rotate(input.shape.end() - 3, input.shape.end() - 1, input.shape.end());
  input.is_image = false;
  return input;
}

StepPlan ChannelsFirstStep::add_actions(Program& program, const StepInput& input,
                                        const Outline& result) const {
  const auto [count, height, width, channels] = pictures_of(program.layout(input.slot));
  return {
      {plan_transpose(program, input.slot, {count, height, width, channels}, {0, 3, 1, 2}, result.layout())}};
}

}  // namespace warpline
