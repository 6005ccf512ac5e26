#include "ops/convert/level_check.h"

#include <fmt/core.h>

#include "kernels/math/sample.h"

namespace warpline {

bool is_unbounded(const Layout& layout) {
  return layout.type != ElementType::u8 && layout.type != ElementType::u16;
}

bool is_in_levels(const Layout& layout) {
  return !layout.is_image && is_unbounded(layout);
}

std::optional<std::string> check_levels(const Payload& values, ElementType type) {
  // Filters overshoot a little at edges, which is no cause for a warning.
  constexpr double kMuchClamped = 0.05;
  const bool in_levels = is_in_levels(values.layout);
  const double top = type == ElementType::u8 ? 255 : 65535;
  const double scale = in_levels ? 1 : top;
  const std::size_t count = values.layout.bytes() / size_of(values.layout.type);
  std::size_t clamped = 0;
  double largest = 0;
  math::visit_real_type(values.layout.type, [&](auto element) {
    const auto* samples = values.data.as<const typename decltype(element)::Type>();
    for (std::size_t i = 0; i < count; ++i) {
      const double level = static_cast<double>(samples[i]) * scale;
      clamped += level >= -0.5 && level <= top + 0.5 ? 0 : 1;
      largest = math::greater(largest, level);
    }
  });
  if (static_cast<double>(clamped) > kMuchClamped * static_cast<double>(count)) {
    const bool more_depth_helps = in_levels && type == ElementType::u8 && largest > top;
    return fmt::format(
        "{}% of the values are not within 0..{} and were clamped; keep them with --format npy or tiff{}",
        100 * clamped / count, top / scale, more_depth_helps ? ", or try --depth 16" : "");
  }
  if (in_levels && largest > 0 && largest < 2) {
    return fmt::format(
        "all values are below 2, so the picture is black: arrays are in levels; "
        "multiply by {} first, or keep them with --format npy",
        top);
  }
  return std::nullopt;
}

}  // namespace warpline
