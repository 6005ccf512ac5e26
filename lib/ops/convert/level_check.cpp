#include "ops/convert/level_check.h"

#include <fmt/format.h>

#include "ops/convert/convert.h"

namespace warpline {

math::LevelTally tally_levels(const Payload& values, ElementType type) {
  const double top = white_level({type});
  const double scale = is_in_levels(values.layout) ? 1 : top;
  const std::size_t count = values.layout.bytes() / size_of(values.layout.type);
  math::LevelTally tally;
  math::visit_real_type(values.layout.type, [&](auto element) {
    const auto* samples = values.data.as<const typename decltype(element)::Type>();
    for (std::size_t i = 0; i < count; ++i) tally.add(static_cast<double>(samples[i]) * scale, top);
  });
  return tally;
}

std::optional<std::string> level_warning(const math::LevelTally& tally, const Layout& values,
                                         ElementType type, std::string_view mend) {
  // Filters overshoot a little at edges, which is no cause for a warning.
  constexpr std::size_t kMuchClampedPercent = 5;
  const double top = values.is_image ? 1 : white_level({type});
  const std::size_t count = values.bytes() / size_of(values.type);
  if (100 * tally.clamped > kMuchClampedPercent * count) {
    return fmt::format("{}% of the values are not within 0..{} and were clamped; keep them with {}{}",
                       100 * tally.clamped / count, top, mend,
                       top == 255 ? ", or if they are 16-bit levels add --depth 16" : "");
  }
  if (!values.is_image && tally.above_zero > 0 && tally.from_two == 0) {
    return fmt::format(
        "all values are below 2, so the picture is black: arrays are in levels; "
        "multiply by {} first, or keep them with {}",
        top, mend);
  }
  return std::nullopt;
}

}  // namespace warpline
