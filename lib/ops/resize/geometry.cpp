#include "ops/resize/geometry.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace warpline {
namespace {

/// side * numerator / denominator, rounded half up, and at least 1.
std::int64_t derived_side(std::int64_t side, std::int64_t numerator, std::int64_t denominator) {
  return std::max<std::int64_t>(1, (2 * side * numerator + denominator) / (2 * denominator));
}

std::int64_t scaled_side(std::int64_t side, double scale) {
  // A decimal factor is inexact in binary: 100 * 0.285 comes out just under the half that it is.
  constexpr double kNudge = 1 + 1e-15;
  const double rounded = std::floor(static_cast<double>(side) * scale * kNudge + 0.5);
  return static_cast<std::int64_t>(std::clamp(rounded, 1.0, static_cast<double>(kMaxSide + 1)));
}

Size with_short_side(Size source, std::int64_t side) {
  const std::int64_t shorter = std::min(source.width, source.height);
  return {side * source.width / shorter, side * source.height / shorter};
}

/// The divisions are in Qwen2-VL's order, since their rounding decides a side that is nearly a multiple.
Size within_area(Size source, const ResizeTarget& target) {
  const auto multiple = static_cast<double>(std::max<std::int64_t>(target.multiple_of, 1));
  const auto with_multiples = [&](auto count_for) {
    const auto side = [&](std::int64_t length) {
      return static_cast<std::int64_t>(
          std::clamp(count_for(static_cast<double>(length)) * multiple, multiple, double{kMaxSide + 1}));
    };
    return Size{side(source.width), side(source.height)};
  };
  const Size nearest = with_multiples([&](double length) { return std::nearbyint(length / multiple); });
  const auto area = static_cast<double>(source.width * source.height);
  if (target.max_area > 0 && nearest.width * nearest.height > target.max_area) {
    const double factor = std::sqrt(area / static_cast<double>(target.max_area));
    return with_multiples([&](double length) { return std::floor(length / factor / multiple); });
  }
  if (nearest.width * nearest.height >= target.min_area) return nearest;
  const double factor = std::sqrt(static_cast<double>(target.min_area) / area);
  return with_multiples([&](double length) { return std::ceil(length * factor / multiple); });
}

Size scaled_size(Size source, const ResizeTarget& target, Fit fit) {
  if (target.short_side > 0) return with_short_side(source, target.short_side);
  if (follows_area(target)) return within_area(source, target);
  if (target.scale > 0)
    return {scaled_side(source.width, target.scale), scaled_side(source.height, target.scale)};
  if (fit == Fit::fill) return {target.width, target.height};
  const bool width_is_tighter = target.width * source.height <= target.height * source.width;
  const bool within = fit == Fit::inside || fit == Fit::contain;
  const bool width_rules = target.height == 0 || (target.width != 0 && width_is_tighter == within);
  if (width_rules) return {target.width, derived_side(source.height, target.width, source.width)};
  return {derived_side(source.width, target.height, source.height), target.height};
}

Size clipped(Size size, Size bound) {
  return {std::min(size.width, bound.width), std::min(size.height, bound.height)};
}

ResizeGeometry unchecked_geometry(Size source, const ResizeTarget& target, Fit fit, bool enlarge) {
  Size scaled = scaled_size(source, target, fit);
  if (!enlarge) scaled = clipped(scaled, source);
  const Size box{target.width, target.height};
  const Size kept = fit == Fit::cover ? clipped(scaled, box) : scaled;
  return {scaled, kept, fit == Fit::contain ? box : kept};
}

}  // namespace

ResizeGeometry resize_geometry(Size source, const ResizeTarget& target, Fit fit, bool enlarge) {
  const ResizeGeometry geometry = unchecked_geometry(source, target, fit, enlarge);
  if (geometry.scaled.width > kMaxSide || geometry.scaled.height > kMaxSide) {
    fail(ErrorCode::too_large, "scaling {}x{} gives a side over {}", source.width, source.height, kMaxSide);
  }
  return geometry;
}

Size resized_canvas(Size source, const ResizeTarget& target, Fit fit, bool enlarge) {
  return unchecked_geometry(source, target, fit, enlarge).canvas;
}

}  // namespace warpline
