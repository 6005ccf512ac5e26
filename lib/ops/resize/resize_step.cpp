#include "ops/resize/resize_step.h"

#include <algorithm>

#include "core/pixel_map.h"
#include "ops/convert/convert.h"
#include "ops/convert/fill.h"
#include "ops/convert/nodata.h"
#include "ops/gather/gather.h"
#include "ops/resize/geometry.h"
#include "ops/resize/options.h"
#include "ops/resize/resample.h"

namespace warpline {
namespace {

AxisScaling unchanged(std::int64_t length) {
  return {length, length, length};
}

}  // namespace

ResizeStep::ResizeStep(ResizeOptions options, std::uint64_t max_pixels, std::size_t cache_bytes)
    : options_(std::move(options)), max_pixels_(max_pixels), weights_(cache_bytes) {
  check_resize_options(options_);
}

StepTraits ResizeStep::traits() const {
  std::vector<std::string> labels;
  for (const ResizeTarget& target : options_.targets) labels.push_back(target.label);
  return {.name = "resize",
          .input = {.may_be_drafted = options_.draft, .treats_channels_alone = true},
          .labels = labels,
          .device = {.is_same_on_any_device = true}};
}

std::optional<Outline> ResizeStep::shape(Outline input, const StepInput& given) const {
  input.require_picture();
  const Lengths heights = input.shape[input.height_axis()];
  const Lengths widths = input.shape[input.height_axis() + 1];
  const auto canvas = [&](Size source) {
    return resized_canvas(given.full_size.value_or(source), options_.targets.front(), options_.fit,
                          options_.enlarge);
  };
  // A side that follows the area may grow or shrink with either of the input's.
  if (follows_area(options_.targets.front()) &&
      (widths.least != widths.most || heights.least != heights.most))
    return resized(std::move(input), Lengths::from(1), Lengths::from(1), false);
  const Size tallest = canvas({widths.least, heights.most});
  const Size widest = canvas({widths.most, heights.least});
  return resized(std::move(input), {tallest.width, widest.width}, {widest.height, tallest.height},
                 options_.fit == Fit::contain && options_.background.alpha < 255);
}

std::optional<Size> ResizeStep::draft_size(Size full) const {
  if (!options_.draft) return std::nullopt;
  Size least;
  for (const ResizeTarget& target : options_.targets) {
    const Size scaled = resize_geometry(full, target, options_.fit, options_.enlarge).scaled;
    least = {std::max(least.width, scaled.width), std::max(least.height, scaled.height)};
  }
  return least;
}

StepPlan ResizeStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  const Layout layout = program.layout(input.slot);
  const Size size = pictures_of(layout).size();
  const Size full = input.full_size.value_or(size);
  const auto is_unscaled = [&](const ResizeTarget& target) {
    return resize_geometry(full, target, options_.fit, options_.enlarge).scaled == size;
  };
  // Where pixels are only moved, a mask of labels keeps its type, unless it must be padded.
  const bool nearest = options_.filter == Filter::nearest ||
                       (layout.is_image && std::ranges::all_of(options_.targets, is_unscaled));
  const bool keeps_type = nearest && options_.fit != Fit::contain && !is_complex(layout.type);
  const Slot source = keeps_type ? input.slot
                      : nearest  ? plan_label_type(program, input.slot)
                                 : plan_sample_type(program, input.slot);
  std::optional<Slot> filterable;

  StepPlan planned{.cut = is_batch(layout) ? Cut::input : Cut::never};
  for (const ResizeTarget& target : options_.targets) {
    const ResizeGeometry geometry = resize_geometry(full, target, options_.fit, options_.enlarge);
    check_pixel_limit(geometry.canvas, max_pixels_, "the output");
    const Box kept = geometry.kept_box();
    const AxisScaling across{size.width, geometry.scaled.width, kept.size.width, kept.left};
    const AxisScaling down{size.height, geometry.scaled.height, kept.size.height, kept.top};
    const auto pick = [&] {
      return plan_pick(program, source, nearest_indices(down), nearest_indices(across));
    };
    const auto filter = [&](Slot picture) {
      if (!filterable)
        filterable = plan_premultiply(program, options_.linear ? plan_to_linear(program, picture) : picture);
      const Slot filtered = plan_unpremultiply(program, plan_filtered(program, *filterable, across, down));
      return options_.linear ? plan_from_linear(program, filtered) : filtered;
    };
    Annotations& annotations = planned.annotations.emplace_back(input.annotations);
    Slot slot = source;
    if (!nearest && geometry.scaled != size) {
      slot = annotations.nodata ? plan_around_nodata(program, source, *annotations.nodata, filter, pick())
                                : filter(source);
    } else if (geometry.scaled != size || geometry.kept != size) {
      slot = pick();
    }
    if (auto& resolution = annotations.resolution) {
      resolution =
          resolution->scaled(static_cast<double>(geometry.scaled.width) / static_cast<double>(full.width),
                             static_cast<double>(geometry.scaled.height) / static_cast<double>(full.height));
    }
    const Box canvas = geometry.canvas_box();
    planned.outputs.push_back(options_.fit == Fit::contain
                                  ? plan_padded(program, slot, canvas, options_.background, annotations)
                                  : slot);
    planned.maps.push_back(
        followed_by(stretch(full, geometry.scaled), shift_by(static_cast<double>(-kept.left - canvas.left),
                                                             static_cast<double>(-kept.top - canvas.top))));
  }
  return planned;
}

Slot ResizeStep::plan_filtered(Program& program, Slot slot, const AxisScaling& across,
                               const AxisScaling& down) const {
  // Pillow filters a very tall picture down first, and the order shows in the rounding.
  if (down.source > 100 * across.source && down.scaled < down.source) {
    slot = plan_resample(program, slot, unchanged(across.source), down);
    return plan_resample(program, slot, across, unchanged(down.kept));
  }
  return plan_resample(program, slot, across, down);
}

Slot ResizeStep::plan_resample(Program& program, Slot slot, const AxisScaling& across,
                               const AxisScaling& down) const {
  const Layout layout = program.layout(slot);
  const auto weights = [&](const AxisScaling& scaling) {
    return weights_.get({scaling, options_.filter, options_.antialias, is_float(layout.type)});
  };
  return program.add(std::make_shared<ResampleAction>(layout, weights(across), weights(down), weights_), slot,
                     {with_size(layout, {across.kept, down.kept})});
}

}  // namespace warpline
