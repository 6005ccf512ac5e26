#include "ops/polar/unwrap_step.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "ops/warp/warp.h"

namespace warpline {
namespace {

/// Rounds as OpenCV does, ties to even.
std::int64_t side_of(double length) {
  return static_cast<std::int64_t>(std::clamp(std::rint(length), 1.0, static_cast<double>(kMaxSide + 1)));
}

Size unwrapped_size(double radius) {
  return {side_of(radius), side_of(math::kPi * radius)};
}

/// The side of the square that was unwrapped to `size` by default, if one was; else twice its width.
std::int64_t wrapped_side(Size size) {
  for (const std::int64_t side : {2 * size.width, 2 * size.width - 1, 2 * size.width + 1}) {
    if (unwrapped_size(static_cast<double>(side) / 2) == size) return side;
  }
  return 2 * size.width;
}

}  // namespace

UnwrapStep::UnwrapStep(const UnwrapOptions& options, std::uint64_t max_pixels)
    : options_(options), max_pixels_(max_pixels) {
  constexpr double kFarthest = 1e12;
  constexpr double kLeastRadius = 1e-6;
  check_warp_options(options.warp);
  if (options.center &&
      !(std::abs(options.center->x) <= kFarthest && std::abs(options.center->y) <= kFarthest))
    refuse("`center` must be within {:g} of the picture's corner", kFarthest);
  if (options.radius && !(*options.radius >= kLeastRadius && *options.radius <= kFarthest))
    refuse("`radius` must be from {:g} to {:g}", kLeastRadius, kFarthest);
  if (options.log && options.radius && *options.radius <= 1) refuse("`log` needs a `radius` above 1");
  size_ = checked_size(options.width, options.height);
}

StepTraits UnwrapStep::traits() const {
  return {.name = "polar",
          .input = {.treats_channels_alone = true},
          .labels = {size_label(options_.width, options_.height)},
          .transform = {options_.inverse ? TransformRole::inverse : TransformRole::forward,
                        !options_.inverse && !note().is_assumed()}};
}

TransformNote UnwrapStep::note() const {
  return {.kind = TransformNote::Kind::unwrap,
          .center = options_.center,
          .radius = options_.radius,
          .log = options_.log};
}

std::optional<Outline> UnwrapStep::shape(Outline input, const StepInput& /*given*/) const {
  return warped_shape(std::move(input), size_, options_.warp);
}

double UnwrapStep::radius_in(Size disc) const {
  return options_.radius.value_or(static_cast<double>(std::min(disc.width, disc.height)) / 2);
}

Size UnwrapStep::disc_size(Size source) const {
  if (!options_.inverse) return source;
  if (size_) return *size_;
  const std::int64_t side = options_.radius ? side_of(2 * *options_.radius) : wrapped_side(source);
  return {side, side};
}

Size UnwrapStep::result_size(Size disc) const {
  if (size_) return *size_;
  if (!options_.inverse) return unwrapped_size(radius_in(disc));
  if (!options_.center) return disc;
  const double reach = static_cast<double>(disc.width + 1) / 2;
  return {side_of(std::ceil(options_.center->x + reach)), side_of(std::ceil(options_.center->y + reach))};
}

StepPlan UnwrapStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  Annotations annotations = input.annotations;
  annotations.resolution.reset();
  if (!options_.inverse) {
    annotations.transforms.push_back(note());
    return plan_as_given(program, input.slot, annotations);
  }
  const TransformNote forward = annotations.undo(TransformNote::Kind::unwrap);
  UnwrapOptions options = options_;
  if (!options.center) options.center = forward.center;
  if (!options.radius) options.radius = forward.radius;
  options.log = options.log || forward.log;
  try {
    return UnwrapStep(options, max_pixels_).plan_as_given(program, input.slot, annotations);
  } catch (const UsageError& error) {
    fail(ErrorCode::mismatch, "with the options of the forward transform, {}", error.what());
  }
}

StepPlan UnwrapStep::plan_as_given(Program& program, Slot slot, Annotations annotations) const {
  const Layout layout = program.layout(slot);
  const Size source = pictures_of(layout).size();
  const Size disc = disc_size(source);
  const Size size = result_size(disc);
  if (std::max(size.width, size.height) > kMaxSide)
    fail(ErrorCode::too_large, "the output would have a side over {}; give a `size`", kMaxSide);
  check_pixel_limit(size, max_pixels_, "the output");
  const Size unwrapped = options_.inverse ? source : size;
  const double radius = radius_in(disc);
  if (options_.log && radius <= 1)
    fail(ErrorCode::mismatch, "`log` needs a radius above 1, and {}x{} gives {}; set `radius`", disc.width,
         disc.height, radius);
  const Point center = options_.center.value_or(
      Point{static_cast<double>(disc.width - 1) / 2, static_cast<double>(disc.height - 1) / 2});
  const math::PolarMap map{center.x,
                           center.y,
                           (options_.log ? std::log(radius) : radius) / static_cast<double>(unwrapped.width),
                           static_cast<int>(unwrapped.height),
                           2 * math::kPi / static_cast<double>(unwrapped.height),
                           options_.log,
                           options_.inverse,
                           math::AngleScale<double>::of({})};
  const Slot warped = plan_warp(program, slot, annotations, map, size, options_.warp, options_.inverse);
  return {
      .outputs = {warped}, .cut = is_batch(layout) ? Cut::input : Cut::never, .annotations = {annotations}};
}

}  // namespace warpline
