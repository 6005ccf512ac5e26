#include "ops/resize/options.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/layout.h"
#include "core/text.h"
#include "ops/resize/geometry.h"

namespace warpline {
namespace {

void check_target(const ResizeTarget& target, Fit fit) {
  const bool has_box = target.width != 0 || target.height != 0;
  const std::array rules = {has_box, target.scale != 0, target.short_side != 0, follows_area(target)};
  if (std::ranges::count(rules, true) != 1 || target.scale < 0 || !std::isfinite(target.scale) ||
      std::min({target.width, target.height, target.short_side, target.multiple_of, target.min_area,
                target.max_area}) < 0) {
    refuse(
        "a resize target needs a positive size, scale or short side, or a rule for its area, and only one");
  }
  if (target.max_area > 0 && target.min_area > target.max_area)
    refuse("`min_area` must not be above `max_area`");
  if (std::max({target.width, target.height, target.short_side, target.multiple_of}) > kMaxSide) {
    refuse("`size` {}: a side can be at most {}", target.label, kMaxSide);
  }
  const bool needs_box = fit == Fit::fill || fit == Fit::cover || fit == Fit::contain;
  if (needs_box && (target.width == 0 || target.height == 0)) {
    refuse("`fit` fill, cover and contain need both sides, as in `size` 640x480, not '{}'", target.label);
  }
}

}  // namespace

ResizeTarget ResizeTarget::parse_size(std::string_view text) {
  if (parse_number<std::uint64_t>(text)) {
    refuse("`size` {0} is ambiguous: write {0}x{0} for a box, {0}x for a width or x{0} for a height", text);
  }
  const std::size_t cross = text.find_first_of("xX");
  const auto side = [&](std::string_view digits) -> std::int64_t {
    if (digits.empty()) return 0;
    const auto value = parse_number<std::int64_t>(digits);
    if (!value || *value < 1)
      refuse("`size` {}: each side must be a whole number from 1, as in 640x480", text);
    return *value;
  };
  if (cross == std::string_view::npos || text.size() == 1) {
    refuse("`size` {}: expected WIDTHxHEIGHT, WIDTHx or xHEIGHT, as in 640x480; for a factor use `scale`",
           text);
  }
  return {side(text.substr(0, cross)), side(text.substr(cross + 1)), 0, std::string(text)};
}

ResizeTarget ResizeTarget::parse_scale(std::string_view text) {
  const auto scale = parse_number<double>(text);
  if (!scale || !std::isfinite(*scale) || *scale <= 0) {
    refuse("`scale` {}: expected a factor above 0, as in `scale` 0.5", text);
  }
  return {0, 0, *scale, std::string(text)};
}

void check_resize_options(const ResizeOptions& options) {
  if (options.targets.empty())
    refuse(
        "resize needs `size` (as in `size` 640x480) or `scale` (as in `scale` 0.5), or else `short_side`, "
        "`multiple_of` or `max_area`");
  for (const ResizeTarget& target : options.targets) {
    check_target(target, options.fit);
    if (!options.enlarge && (target.multiple_of > 1 || target.min_area > 0))
      refuse("`no_enlarge` contradicts `multiple_of` and `min_area`, which may round a side up");
  }
}

}  // namespace warpline
