#include "ops/rotate/rotate_step.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "core/pixel_map.h"
#include "ops/gather/gather.h"
#include "ops/warp/warp.h"

namespace warpline {
namespace {

/// For each Flip, these are the orientations that turn by 0, 90, 180 and 270 degrees and then flip.
constexpr std::array<std::array<int, 4>, 3> kOrientations = {{{1, 8, 3, 6}, {2, 7, 4, 5}, {4, 5, 2, 7}}};

struct Turn {
  Size canvas;
  Homography map;
};

/// The picture's centre goes to that of a canvas that holds its outer edges, as in Pillow's `rotate` with
/// `expand`.
Turn turn_of(Size source, double degrees) {
  const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
  const double cos = std::cos(radians);
  const double sin = std::sin(radians);
  const auto width = static_cast<double>(source.width);
  const auto height = static_cast<double>(source.height);
  const auto side = [&](double along, double across) {
    const double reach = along * std::abs(cos) + across * std::abs(sin);
    return std::ceil((along + reach) / 2) - std::floor((along - reach) / 2);
  };
  const Point canvas{side(width, height), side(height, width)};
  if (std::max(canvas.x, canvas.y) > kMaxSide)
    fail(ErrorCode::too_large, "the turned picture has a side over {}", kMaxSide);
  const Homography turned =
      followed_by(shift_by((1 - width) / 2, (1 - height) / 2), {cos, sin, 0, -sin, cos, 0, 0, 0, 1});
  return {{std::llround(canvas.x), std::llround(canvas.y)},
          followed_by(turned, shift_by((canvas.x - 1) / 2, (canvas.y - 1) / 2))};
}

}  // namespace

RotateStep::RotateStep(const RotateOptions& options, std::uint64_t max_pixels)
    : options_(options), max_pixels_(max_pixels) {
  check_warp_options(options.warp);
  if (!std::isfinite(options.angle)) refuse("`angle` must be finite");
  if (std::fmod(options.angle, 90) != 0) return;
  const auto quarters = static_cast<std::size_t>(std::fmod(options.angle, 360) / 90 + 4) % 4;
  orientation_ = kOrientations.at(static_cast<std::size_t>(options.flip)).at(quarters);
}

StepTraits RotateStep::traits() const {
  return {.name = "rotate",
          .input = {.treats_channels_alone = true},
          .device = {.is_same_on_any_device = orientation_.has_value()}};
}

std::optional<Outline> RotateStep::shape(Outline input, const StepInput& /*given*/) const {
  if (!orientation_) return warped_shape(std::move(input), std::nullopt, options_.warp);
  return oriented_shape(std::move(input), *orientation_);
}

StepPlan RotateStep::add_actions(Program& program, const StepInput& input, const Outline& /*result*/) const {
  const Layout layout = program.layout(input.slot);
  const Size source = pictures_of(layout).size();
  StepPlan planned{.cut = is_batch(layout) ? Cut::input : Cut::never, .annotations = {input.annotations}};
  Annotations& annotations = planned.annotations.front();
  std::optional<Resolution>& resolution = annotations.resolution;
  if (orientation_) {
    if (resolution && turns_sideways(*orientation_)) resolution = resolution->transposed();
    planned.outputs = {plan_orient(program, input.slot, *orientation_)};
    planned.maps = {orientation_map(source, *orientation_)};
    return planned;
  }

  const Turn turn = turn_of(source, options_.angle);
  check_pixel_limit(turn.canvas, max_pixels_, "the output");
  const int flip = kOrientations.at(static_cast<std::size_t>(options_.flip)).front();
  planned.maps = {followed_by(turn.map, orientation_map(turn.canvas, flip))};
  const math::PerspectiveMap map{std::bit_cast<math::Matrix3<double>>(planned.maps.front()).inverse()};
  if (resolution && resolution->x != resolution->y)
    resolution = warped_resolution(*resolution, map.back, turn.canvas);
  planned.outputs = {plan_warp(program, input.slot, annotations, map, turn.canvas, options_.warp)};
  return planned;
}

}  // namespace warpline
