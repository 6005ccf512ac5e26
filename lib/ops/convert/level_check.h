#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/buffer.h"

namespace warpline {

/// Whether writing `layout` as integers takes its values as levels, unscaled, and so may lose them.
bool is_in_levels(const Layout& layout);

/// Whether `layout` can hold values that u8 and u16 cannot.
bool is_unbounded(const Layout& layout);

/// A warning that names the mend, if writing `values` as `type` (u8 or u16) clamps much or leaves all black.
std::optional<std::string> check_levels(const Payload& values, ElementType type);

}  // namespace warpline
