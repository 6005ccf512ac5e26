#include "ops/dct/dct_step.h"

#include <algorithm>
#include <cmath>

#include <set>

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/gather/gather.h"
#include "ops/preview/preview.h"
#include "ops/tensor/runs_action.h"

namespace warpline {
namespace {

void check_options(const DctOptions& options) {
  if (options.type < 1 || options.type > 4) refuse("`type` must be 1, 2, 3 or 4");
  if (std::set(options.axes.begin(), options.axes.end()).size() != options.axes.size())
    refuse("`axes` names an axis twice");
  const std::size_t axes = options.axes.empty() ? 2 : options.axes.size();
  if (options.bases.size() != 1 && options.bases.size() != axes) {
    refuse("`basis` has {} values for {} axes; give one for all, or one for each", options.bases.size(),
           axes);
  }
  if (options.block < 0 || options.keep_width < 0 || options.keep_height < 0)
    refuse("`block` and `keep` must be positive");
  if (options.block == 1 && options.type == 1 && std::ranges::count(options.bases, Basis::cos) > 0) {
    refuse("`type` 1 of the cosine transform needs a length of at least 2, and `block` is 1");
  }
  if (options.inverse && (options.preview || options.keep_width != 0 || options.keep_height != 0)) {
    refuse("`keep` and `preview` belong to dct, not to idct");
  }
}

/// Returns the indices of the `given` axes, or else of a picture's H and W, or of a line's only axis.
std::vector<int> transformed_axes(std::vector<int> given, std::size_t rank) {
  if (given.empty()) return rank == 1 ? std::vector{0} : rank == 4 ? std::vector{1, 2} : std::vector{0, 1};
  for (int& axis : given) axis = axis_index(axis, rank);
  return given;
}

Payload coefficients_preview(const Payload& coefficients) {
  const Pictures shape = pictures_of(coefficients.layout);
  const std::vector<float> magnitudes = summed_magnitudes(coefficients, shape.channels, 1);
  // Five decades below the largest coefficient reach a photo's noise, whatever the norm and the units.
  const double largest = std::ranges::max(magnitudes);
  return log_picture(magnitudes, shape.size(), largest * 1e-5, largest);
}

TransformNote note_of(const DctOptions& options) {
  return {.type = options.type, .norm = options.norm, .bases = options.bases, .block = options.block};
}

/// The options of an inverse, with those of the forward transform wherever it was given none.
DctOptions following(DctOptions options, const TransformNote& forward) try {
  const DctOptions defaults;
  if (!options.given.type && options.type == defaults.type) options.type = forward.type;
  if (!options.given.norm && options.norm == defaults.norm) options.norm = forward.norm;
  if (!options.given.bases && options.bases == defaults.bases) options.bases = forward.bases;
  if (options.axes.empty() && !forward.has_default_axes) options.axes = forward.axes;
  if (options.block == 0) options.block = forward.block;
  check_options(options);
  return options;
} catch (const UsageError& error) {
  fail(ErrorCode::mismatch, "with the options of the forward transform, {}", error.what());
}

}  // namespace

DctStep::DctStep(DctOptions options) : options_(std::move(options)) {
  check_options(options_);
}

StepTraits DctStep::traits() const {
  const bool inverse = options_.inverse;
  StepTraits traits{
      .name = inverse ? "idct" : "dct",
      .input = {.needs = options_.axes.empty() ? message("a picture or a real 1-D array, or else `axes`")
                                               : message("a real array with the axes of `axes`"),
                .is_numeric_result = inverse,
                .needs_all_samples = true,
                .treats_channels_alone = options_.axes.empty() && !options_.preview},
      .transform = {.role = inverse ? TransformRole::inverse : TransformRole::forward,
                    .has_unusual_options = !inverse && !note_of(options_).is_assumed(),
                    .offers_preview = true,
                    .is_dct = true}};
  if (!inverse) traits.outputs = {{"coefficients", OutputRole::floats}};
  if (options_.preview) traits.outputs.push_back({"magnitudes", OutputRole::preview});
  return traits;
}

std::optional<Outline> DctStep::shape(Outline input, const StepInput& given) const {
  if (is_complex(input.type))
    fail(ErrorCode::unsupported, "the array is complex; transform its real and imaginary parts apart");
  if (options_.preview) {
    if (!input.narrow_to_picture() || (input.rank() == 4 && !input.shape[0].narrow(Lengths::exactly(1))))
      fail(ErrorCode::mismatch, "`preview` needs one picture, and the shape is {}", to_string(input));
    require_few_channels_for_preview(input);
    input.require_picture();
  }
  std::optional<DctOptions> followed;
  if (options_.inverse && !given.annotations.transforms.empty())
    followed = following(options_, Annotations(given.annotations).undo(TransformNote::Kind::dct));
  const DctOptions& options = followed ? *followed : options_;
  const auto narrow_to_picture_or_line = [&] { return input.rank() == 1 || input.narrow_to_picture(); };
  if (options.axes.empty() && !narrow_to_picture_or_line()) {
    fail(ErrorCode::mismatch, "the shape {} is not a picture, so it has no H and W; {}", to_string(input),
         followed ? "a step after dct has changed it, as a mask (H, W, 1) does to a gray picture, which "
                    "takes (H, W)"
                  : message("name the axes to transform with `axes`"));
  }
  for (const int axis : options.axes) input.require_axis(axis, "axes");
  const std::vector<int> axes = transformed_axes(options.axes, input.shape.size());
  if (std::ranges::any_of(axes, [&](int axis) { return std::ranges::count(axes, axis) > 1; }))
    fail(ErrorCode::mismatch, "`axes` names an axis of the shape {} twice", to_string(input));
  if (options.bases.size() > axes.size())
    fail(ErrorCode::mismatch, "`basis` has two values, and the array has one axis");
  for (const int axis : axes) {
    if (!input.shape[axis].narrow(Lengths::from(1)))
      fail(ErrorCode::mismatch, "axis {} of the shape {} is empty", axis, to_string(input));
  }
  if ((options.keep_width != 0 || options.keep_height != 0) && !narrow_to_picture_or_line())
    fail(ErrorCode::mismatch, "`keep` needs a picture or a 1-D array, and the shape is {}", to_string(input));
  const bool is_f64 =
      options.precision ? options.precision == Precision::f64 : input.type == ElementType::f64;
  return Outline{is_f64 ? ElementType::f64 : ElementType::f32, std::move(input.shape)};
}

DctAction::Pass DctStep::plan_pass(const DctOptions& options, const Layout& layout, int axis,
                                   Basis basis) const {
  const std::span shape(layout.shape);
  const std::int64_t axis_length = shape[axis];
  const std::int64_t tile = options.block == 0 ? axis_length : std::min(options.block, axis_length);
  if (tile > kLongestFft)
    fail(ErrorCode::too_large, "axis {} is longer than {}; try `block`", axis, kLongestFft);
  const int group_axes = is_batch(layout) && axis > 0 ? 1 : 0;
  const std::int64_t inners = product(shape.subspan(axis + 1));

  DctAction::Pass pass{axis, {}};
  const auto add_part = [&](std::int64_t first, std::int64_t length, std::int64_t segments) {
    if (length == 1 && options.type == 1 && basis == Basis::cos) {
      fail(ErrorCode::mismatch,
           "`type` 1 of the cosine transform needs a length of at least 2, and {}axis {} of the shape {} has "
           "1",
           first > 0 ? "the last tile on " : "", axis, to_string(layout.shape));
    }
    const LineRecipe recipe{static_cast<int>(length), options.type, basis, options.norm};
    pass.parts.push_back({{product(shape.first(group_axes)), product(shape.first(axis).subspan(group_axes)),
                           segments, inners, axis_length, first * inners, recipe.length},
                          transforms_.get(options.inverse ? recipe.inverse() : recipe)});
  };
  add_part(0, tile, axis_length / tile);
  if (axis_length % tile != 0) add_part(axis_length / tile * tile, axis_length % tile, 1);
  return pass;
}

StepPlan DctStep::add_actions(Program& program, const StepInput& input, const Outline& result) const {
  const Layout layout = program.layout(input.slot);
  const Layout floats = result.layout();
  const Slot source =
      layout.type == ElementType::u8 ? input.slot : plan_cast(program, input.slot, floats.type);

  Annotations annotations = input.annotations;
  const TransformNote forward =
      options_.inverse ? annotations.undo(TransformNote::Kind::dct) : note_of(options_);
  const DctOptions options = following(options_, forward);
  const std::vector<int> axes = transformed_axes(options.axes, layout.shape.size());
  if (!options.inverse) {
    TransformNote& note = annotations.transforms.emplace_back(forward);
    note.white = white_of(layout, annotations);
    note.axes = axes;
    note.has_default_axes =
        (layout.shape.size() == 1 || is_picture(layout)) && axes == transformed_axes({}, layout.shape.size());
  }
  annotations.white = forward.white;

  std::vector<DctAction::Pass> passes;
  for (std::size_t i = 0; i < axes.size(); ++i)
    passes.push_back(plan_pass(options, layout, axes[i], options.bases[options.bases.size() == 1 ? 0 : i]));
  // Bytes are best read, and written, along the innermost axis.
  const bool rounds =
      input.is_stored_as_bytes && options.inverse && forward.white <= White::u8 && !annotations.range;
  std::ranges::sort(passes, {},
                    [rounds](const DctAction::Pass& pass) { return rounds ? pass.axis : -pass.axis; });

  const auto action = std::make_shared<DctAction>(std::move(passes), floats, rounds, options.block);
  StepPlan planned{.cut = is_batch(layout) && std::ranges::count(axes, 0) == 0 ? Cut::input : Cut::never,
                   .annotations = {annotations}};
  if (rounds) {
    planned.outputs = {
        program.add(action, source, {with_type(floats, ElementType::u8), {ElementType::u64, {3}}})};
    planned.rounding_stats = planned.outputs.front() + 1;
  } else {
    planned.outputs = {plan_keep(program, program.add(action, source, {floats}), axes)};
  }
  if (options_.preview) {
    planned.observed.set("coefficients", planned.outputs.front());
    planned.host_stage = [](const Named<Payload>& observed) {
      return HostOutputs{.preview = coefficients_preview(observed.at("coefficients"))};
    };
  }
  return planned;
}

Slot DctStep::plan_keep(Program& program, Slot slot, const std::vector<int>& axes) const {
  if (options_.keep_width == 0 && options_.keep_height == 0) return slot;
  const Layout layout = program.layout(slot);
  const bool is_line = layout.shape.size() == 1;
  const auto kept_along = [&](int axis, std::int64_t count) {
    std::vector<bool> kept(layout.shape[axis], true);
    if (count == 0 || std::ranges::count(axes, axis) == 0) return kept;
    for (std::int64_t i = 0; i < std::ssize(kept); ++i)
      kept[i] = (options_.block == 0 ? i : i % options_.block) < count;
    return kept;
  };
  if (is_line) return plan_mask(program, slot, {true}, kept_along(0, options_.keep_width));
  const std::vector<bool> rows = kept_along(height_axis(layout), options_.keep_height);
  const std::vector<bool> columns = kept_along(height_axis(layout) + 1, options_.keep_width);
  if (is_picture(layout)) return plan_mask(program, slot, rows, columns);
  // A mask takes pixels of up to four channels, so each sample of more becomes a pixel of its own.
  Layout samples = layout;
  const std::int64_t bands = std::exchange(samples.shape.back(), 1);
  samples.shape[height_axis(layout) + 1] *= bands;
  std::vector<bool> kept_samples;
  for (const bool is_kept : columns) kept_samples.insert(kept_samples.end(), bands, is_kept);
  return plan_copy(program, plan_mask(program, plan_copy(program, slot, samples), rows, kept_samples),
                   layout);
}

}  // namespace warpline
