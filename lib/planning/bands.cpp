#include "planning/bands.h"

#include "ops/tensor/transpose.h"

namespace warpline {
namespace {

/// Returns the axis of the input's bands, if it has more than kernels take. Any axes after it hold a pair.
std::optional<std::size_t> axis_of_many_bands(const Layout& layout, const StepTraits& traits,
                                              const Annotations& annotations) {
  std::size_t rank = layout.shape.size();
  if (!layout.is_image) {
    // Only the note of a transform tells that a plain array came from such a picture.
    if (traits.transform.role != TransformRole::inverse || annotations.transforms.empty())
      return std::nullopt;
    const TransformNote& note = annotations.transforms.back();
    if (note.extra_bands < 2 || !note.has_default_axes) return std::nullopt;
    if (note.kind == TransformNote::Kind::polar) --rank;
  }
  if ((rank != 3 && rank != 4) || layout.shape[rank - 1] <= kMostColorChannels) return std::nullopt;
  return rank - 1;
}

/// Makes (N, H, W, C, ...) into (N * C, H, W, 1, ...). There need be no N.
Slot plan_planes(Program& program, Slot slot, std::size_t axis) {
  Layout layout = program.layout(slot);
  const Shape shape = layout.shape;
  const std::int64_t count = axis == 3 ? shape[0] : 1;
  layout.shape = {count * shape[axis], shape[axis - 2], shape[axis - 1], 1};
  const std::span<const std::int64_t> tail = std::span(shape).subspan(axis + 1);
  layout.shape.insert(layout.shape.end(), tail.begin(), tail.end());
  // A band gains no alpha.
  layout.extra_bands = layout.is_image ? 1 : 0;
  return plan_transpose(program, slot, {count, shape[axis - 2] * shape[axis - 1], shape[axis], product(tail)},
                        {0, 2, 1, 3}, layout);
}

/// Undoes that for a result of the planes of `source`. `is_in_levels` is for one that was a plain array.
Slot plan_interleaved(Program& program, Slot slot, const Layout& source, std::size_t axis,
                      bool is_in_levels) {
  Layout layout = program.layout(slot);
  const Shape planes = layout.shape;
  const std::int64_t bands = source.shape[axis];
  layout.shape[0] /= bands;
  layout.shape[3] = bands;
  if (axis == 2) layout.shape.erase(layout.shape.begin());
  if (planes.size() == 4) {
    if (!layout.is_image) layout.is_in_levels = is_in_levels && is_float(layout.type);
    layout.is_image = true;
    layout.extra_bands = source.extra_bands > 0 ? source.extra_bands : static_cast<int>(bands) - 1;
  }
  return plan_transpose(
      program, slot, {planes[0] / bands, bands, planes[1] * planes[2], product(std::span(planes).subspan(4))},
      {0, 2, 1, 3}, layout);
}

}  // namespace

StepPlan plan_by_bands(Program& program, const Step& step, const StepTraits& traits, const StepInput& input) {
  const Layout source = program.layout(input.slot);
  const std::optional<std::size_t> axis = axis_of_many_bands(source, traits, input.annotations);
  if (!axis) return step.plan(program, input);
  StepInput planes = input;
  planes.slot = plan_planes(program, input.slot, *axis);
  StepPlan plan = step.plan(program, planes);
  const Annotations& annotations = plan.annotations.empty() ? input.annotations : plan.annotations.front();
  const bool is_in_levels = traits.role() == OutputRole::picture && annotations.white < White::one;
  for (Slot& slot : plan.outputs) slot = plan_interleaved(program, slot, source, *axis, is_in_levels);
  if (*axis == 3) return plan;
  plan.cut = Cut::never;
  if (traits.transform.role == TransformRole::forward) {
    for (int& transformed : plan.annotations.front().transforms.back().axes) --transformed;
  }
  return plan;
}

void keep_as_bands(Program& program, Slot source, Slot result) {
  const Layout picture = program.layout(source);
  if (!picture.is_image || picture.shape.size() != 3 || picture.shape[2] <= kMostColorChannels) return;
  Layout layout = program.layout(result);
  if (layout.is_image || is_complex(layout.type) || layout.shape.size() != 3 ||
      layout.shape[2] <= kMostColorChannels || layout.shape[0] != picture.shape[0] ||
      layout.shape[1] != picture.shape[1])
    return;
  layout.is_image = true;
  layout.extra_bands = static_cast<int>(layout.shape[2]) - 1;
  layout.is_in_levels = is_float(layout.type) && (picture.is_in_levels || !is_float(picture.type));
  program.relabel(result, layout);
}

}  // namespace warpline
