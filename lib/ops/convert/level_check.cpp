#include "ops/convert/level_check.h"

#include <fmt/core.h>

#include "kernels/math/sample.h"

namespace warpline {

bool is_in_levels(const Layout& layout) {
  return !layout.is_image && layout.type != ElementType::u8 && layout.type != ElementType::u16;
}

std::optional<std::string> check_levels(const Payload& levels, ElementType type) {
  // Filters overshoot a little at edges, which is no cause for a warning.
  constexpr double kMuchClamped = 0.05;
  const double top = type == ElementType::u8 ? 255 : 65535;
  const std::size_t count = levels.layout.bytes() / size_of(levels.layout.type);
  std::size_t clamped = 0;
  double largest = 0;
  math::visit_real_type(levels.layout.type, [&](auto element) {
    const auto* values = levels.data.as<const typename decltype(element)::Type>();
    for (std::size_t i = 0; i < count; ++i) {
      const auto value = static_cast<double>(values[i]);
      clamped += value >= -0.5 && value <= top + 0.5 ? 0 : 1;
      largest = math::greater(largest, value);
    }
  });
  if (static_cast<double>(clamped) > kMuchClamped * static_cast<double>(count)) {
    return fmt::format("{}% of the values lie outside 0..{} and were clamped; keep them with --format npy{}",
                       100 * clamped / count, top, type == ElementType::u8 ? ", or try --depth 16" : "");
  }
  if (largest > 0 && largest < 2) {
    return fmt::format(
        "all values are below 2, so the picture is black: arrays are in levels; "
        "multiply by {} first, or keep them with --format npy",
        top);
  }
  return std::nullopt;
}

}  // namespace warpline
