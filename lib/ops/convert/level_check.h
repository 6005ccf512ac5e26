#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/buffer.h"
#include "kernels/math/level_tally.h"

namespace warpline {

/// Whether writing `layout` as integers takes its values as levels, unscaled, and so may lose them.
bool is_in_levels(const Layout& layout);

/// Whether `layout` can hold values that u8 and u16 cannot.
bool is_unbounded(const Layout& layout);

/// What writing `values` as `type` (u8 or u16) does to them.
math::LevelTally tally_levels(const Payload& values, ElementType type);

/// A warning, if rounding `values` to `type` clamped much or left all black. `mend` is the option that keeps
/// them.
std::optional<std::string> level_warning(const math::LevelTally& tally, const Layout& values,
                                         ElementType type, std::string_view mend);

}  // namespace warpline
