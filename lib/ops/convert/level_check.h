#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/buffer.h"
#include "kernels/math/level_tally.h"

namespace warpline {

/// What writing `values` as `type` (u8 or u16) does to them.
math::LevelTally tally_levels(const Payload& values, ElementType type);

/// A warning, if rounding `values` to `type` clamped much or left all black. `mend` is the option that keeps
/// them.
std::optional<std::string> level_warning(const math::LevelTally& tally, const Layout& values,
                                         ElementType type, std::string_view mend);

}  // namespace warpline
