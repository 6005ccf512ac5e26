#include "ops/homography/perspective_step.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "core/pixel_map.h"
#include "ops/align/overlap.h"
#include "ops/homography/fit_report.h"
#include "ops/warp/warp.h"

namespace warpline {
namespace {

using Corners = std::array<Point, 4>;

Matrix checked_matrix(const Homography& given, bool inverse) {
  if (!std::ranges::all_of(given, [](double value) { return std::isfinite(value); }))
    refuse("`matrix` must be finite");
  // A power of two brings it to a safe size without rounding.
  Homography scaled = given;
  const double largest = std::abs(std::ranges::max(given, {}, [](double value) { return std::abs(value); }));
  for (double& value : scaled) value = std::ldexp(value, largest > 0 ? -std::ilogb(largest) : 0);
  const auto h = std::bit_cast<Matrix>(scaled);
  // Its determinant is 0 as far as the rounding of its terms can tell.
  const auto size = [](double a, double b, double c, double d) { return std::abs(a * b) + std::abs(c * d); };
  const double terms = std::abs(h.u.x) * size(h.v.y, h.w.z, h.v.z, h.w.y) +
                       std::abs(h.u.y) * size(h.v.x, h.w.z, h.v.z, h.w.x) +
                       std::abs(h.u.z) * size(h.v.x, h.w.y, h.v.y, h.w.x);
  if (!(std::abs(h.determinant()) > 1e-14 * terms))
    refuse("`matrix` is singular: it flattens the picture to a line");
  return inverse ? h.inverse() : std::bit_cast<Matrix>(given);
}

/// It is positive if the way from `a` over `b` to `c` turns clockwise.
double turn_of(Point a, Point b, Point c) {
  return (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
}

void check_corners(const Corners& corners) {
  int clockwise = 0;
  int counterclockwise = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    const double turn = turn_of(corners[i], corners[(i + 1) % 4], corners[(i + 2) % 4]);
    clockwise += turn > 0 && std::isfinite(turn) ? 1 : 0;
    counterclockwise += turn < 0 ? 1 : 0;
  }
  if (clockwise == 4) return;
  refuse("`corners` {}; give top left, top right, bottom right and bottom left, in that order",
         counterclockwise == 4 ? "would mirror the page" : "are crossed, or do not bound a convex page");
}

/// Two convex shapes are apart just if an edge of one has all of the other outside it. Both are clockwise.
bool are_apart(const Corners& one, const Corners& other) {
  const auto has_parting_edge = [](const Corners& own, const Corners& others) {
    for (std::size_t i = 0; i < 4; ++i) {
      const auto is_inside = [&](Point point) { return turn_of(own[i], own[(i + 1) % 4], point) > 0; };
      if (std::ranges::none_of(others, is_inside)) return true;
    }
    return false;
  };
  return has_parting_edge(one, other) || has_parting_edge(other, one);
}

/// Fails the input if the corners cannot have been measured in its pixels.
void check_corners_suit(const Corners& corners, Size picture) {
  // In a picture up to this size, a page within the first two pixels may well be meant.
  constexpr std::int64_t kTinySide = 16;
  const auto is_small = [](Point point) { return std::max(std::abs(point.x), std::abs(point.y)) < 2; };
  const auto is_whole = [](Point point) {
    return point.x == std::floor(point.x) && point.y == std::floor(point.y);
  };
  if (std::max(picture.width, picture.height) > kTinySide && std::ranges::all_of(corners, is_small) &&
      !std::ranges::all_of(corners, is_whole)) {
    fail(ErrorCode::mismatch, "`corners` seem to be in fractions of the {}x{} picture, and must be in pixels",
         picture.width, picture.height);
  }
  const double right = static_cast<double>(picture.width) - 0.5;
  const double bottom = static_cast<double>(picture.height) - 0.5;
  if (are_apart(corners, {{{-0.5, -0.5}, {right, -0.5}, {right, bottom}, {-0.5, bottom}}})) {
    fail(ErrorCode::mismatch,
         "`corners` mark a page that lies wholly outside the {}x{} picture; give X,Y in its own pixels",
         picture.width, picture.height);
  }
}

/// The longer of each two opposite edges keeps its length, and so does at least one under an `aspect`.
Size implied_size(const Corners& corners, std::optional<double> aspect) {
  const auto length = [&](int a, int b) {
    return std::hypot(corners[a].x - corners[b].x, corners[a].y - corners[b].y);
  };
  double width = std::max(length(0, 1), length(3, 2)) + 1;
  double height = std::max(length(0, 3), length(1, 2)) + 1;
  if (aspect) {
    width = std::max(width, height * *aspect);
    height = width / *aspect;
  }
  if (!(std::max(width, height) <= kMaxSide))
    refuse("`corners` imply a side over {}; give a `size`", kMaxSide);
  return {std::max<std::int64_t>(std::llround(width), 2), std::max<std::int64_t>(std::llround(height), 2)};
}

Matrix rectifying(const Corners& corners, Size size) {
  if (std::min(size.width, size.height) < 2) refuse("`corners` need a `size` of at least 2x2");
  const Corners targets = corner_pixels(size);
  math::Match<double> matches[4];
  for (std::size_t i = 0; i < 4; ++i)
    matches[i] = {corners[i].x - corners[0].x, corners[i].y - corners[0].y, targets[i].x, targets[i].y, 1};
  Matrix matrix{};
  if (!math::through_four(matches, matrix)) refuse("`corners` lie too close together");
  return matrix * translation(-corners[0].x, -corners[0].y);
}

/// Returns 1 or -1 if w has that sign all over the picture, and 0 if the horizon crosses it.
int side_of_horizon(const Matrix& matrix, Size size) {
  int sum = 0;
  for (const Point& corner : corner_pixels(size)) {
    const double w = dot(matrix.w, {corner.x, corner.y, 1.0});
    sum += w > 0 ? 1 : w < 0 ? -1 : 0;
  }
  return sum / 4;
}

struct Canvas {
  Size size;
  std::int64_t left = 0;
  std::int64_t top = 0;
};

Canvas canvas_around(const Matrix& matrix, Size source) {
  // Rounding must not add a row or a column to an exact fit.
  constexpr double kSlack = 1e-7;
  if (side_of_horizon(matrix, source) == 0)
    fail(ErrorCode::too_large, "the horizon crosses the picture, so `size` auto is infinite; give a size");
  Point least{HUGE_VAL, HUGE_VAL};
  Point most{-HUGE_VAL, -HUGE_VAL};
  for (const Point& corner : corner_pixels(source)) {
    const Point to = mapped(matrix, corner);
    least = {std::min(least.x, std::floor(to.x + kSlack)), std::min(least.y, std::floor(to.y + kSlack))};
    most = {std::max(most.x, std::ceil(to.x - kSlack)), std::max(most.y, std::ceil(to.y - kSlack))};
  }
  if (!(std::max(most.x - least.x, most.y - least.y) < kMaxSide &&
        std::abs(least.x) + std::abs(least.y) < 1e15))
    fail(ErrorCode::too_large, "`size` auto gives a side over {}; give a size", kMaxSide);
  return {{std::llround(most.x - least.x) + 1, std::llround(most.y - least.y) + 1},
          std::llround(least.x),
          std::llround(least.y)};
}

/// The sign of w in front of a horizon that crosses the picture. That is the part which is not mirrored,
/// unless only the other lands on the canvas, as under a map to axes that point up.
double front_of(const Matrix& matrix, Size source, Size canvas) {
  constexpr int kSteps = 32;
  const double unmirrored = std::copysign(1.0, matrix.determinant());
  const Matrix back = (matrix * unmirrored).inverse();
  std::array<bool, 2> is_seen{};
  for (int row = 0; row <= kSteps; ++row) {
    for (int column = 0; column <= kSteps; ++column) {
      const auto at = math::Transfer<double>::of(
          back, {static_cast<double>((canvas.width - 1) * column) / kSteps,
                 static_cast<double>((canvas.height - 1) * row) / kSteps, 0, 0, 0});
      if (at.u >= 0 && at.v >= 0 && at.u < static_cast<double>(source.width) &&
          at.v < static_cast<double>(source.height))
        is_seen[at.per_w > 0 ? 0 : 1] = true;
    }
  }
  return is_seen[1] && !is_seen[0] ? -unmirrored : unmirrored;
}

}  // namespace

PerspectiveStep::PerspectiveStep(PerspectiveOptions options, std::uint64_t max_pixels)
    : options_(std::move(options)), max_pixels_(max_pixels) {
  check_warp_options(options_.warp);
  size_ = checked_size(options_.width, options_.height);
  if (options_.matrix.has_value() == options_.corners.has_value())
    refuse("a warp takes either `matrix` or `corners`");
  if (size_ && options_.holds_all) refuse("`size` is either WIDTHxHEIGHT or auto");
  if (options_.aspect && (!options_.corners || size_))
    refuse("`aspect` goes with `corners`, in place of `size`");
  if (options_.aspect && !(*options_.aspect > 0 && std::isfinite(*options_.aspect)))
    refuse("`aspect` must be above 0");
  if (options_.matrix) {
    matrix_ = checked_matrix(*options_.matrix, options_.inverse);
    return;
  }
  if (options_.inverse) refuse("`inverse` goes with `matrix`");
  check_corners(*options_.corners);
  if (!size_) size_ = implied_size(*options_.corners, options_.aspect);
  matrix_ = rectifying(*options_.corners, *size_);
}

StepTraits PerspectiveStep::traits() const {
  StepTraits traits{.name = "homography",
                    .input = {.treats_channels_alone = true},
                    .labels = {size_label(options_.width, options_.height)}};
  if (options_.holds_all) traits.outputs.push_back({"canvas", OutputRole::record});
  return traits;
}

std::optional<Outline> PerspectiveStep::shape(Outline input, const StepInput& /*given*/) const {
  return warped_shape(std::move(input), size_, options_.warp);
}

StepPlan PerspectiveStep::add_actions(Program& program, const StepInput& input,
                                      const Outline& /*result*/) const {
  const Layout layout = program.layout(input.slot);
  const Size source = pictures_of(layout).size();
  if (options_.corners) check_corners_suit(*options_.corners, source);
  const Canvas canvas =
      options_.holds_all && !size_ ? canvas_around(matrix_, source) : Canvas{size_.value_or(source)};
  check_pixel_limit(canvas.size, max_pixels_, "the output");
  // Any multiple of a matrix, negative too, is the same map.
  const Matrix unit =
      matrix_ *
      std::ldexp(
          1.0, -std::ilogb(std::max({std::abs(matrix_.w.x), std::abs(matrix_.w.y), std::abs(matrix_.w.z)})));
  const int side = side_of_horizon(unit, source);
  const double front = side != 0 ? side : front_of(unit, source, canvas.size);
  const math::PerspectiveMap map{(unit * front).inverse() * translation(static_cast<double>(canvas.left),
                                                                        static_cast<double>(canvas.top))};
  Annotations annotations = input.annotations;
  if (annotations.resolution)
    annotations.resolution = warped_resolution(*annotations.resolution, map.back, canvas.size);
  const Slot warped = plan_warp(program, input.slot, annotations, map, canvas.size, options_.warp);
  StepPlan planned{
      .outputs = {warped}, .cut = is_batch(layout) ? Cut::input : Cut::never, .annotations = {annotations}};
  planned.maps = {followed_by(std::bit_cast<Homography>(unit),
                              shift_by(static_cast<double>(-canvas.left), static_cast<double>(-canvas.top)))};
  if (!options_.holds_all) return planned;
  const Matrix shown =
      std::abs(unit.w.z) > 1e-12 ? unit * (1 / unit.w.z) : unit * (front / std::sqrt(unit.squared_norm()));
  const std::string json =
      fmt::format("{{\"version\": 1, \"matrix\": {}, \"offset\": [{}, {}], \"size\": [{}, {}]}}\n",
                  json_of(std::bit_cast<Homography>(shown)), canvas.left, canvas.top, canvas.size.width,
                  canvas.size.height);
  planned.host_stage = [json](const Named<Payload>& /*observed*/) { return HostOutputs{json}; };
  return planned;
}

}  // namespace warpline
