#pragma once

#include <cstdint>
#include <string_view>

#include "warpline/batch.h"

// Each reads the value of one option, or throws UsageError with an example of a good one.

namespace warpline::app {

/// A name, `#rgb`, `#rrggbb`, `#rrggbbaa` (the `#` is optional for these two), `R,G,B[,A]` or one gray level.
Color parse_color(std::string_view text);

/// Bytes, with an optional K, M, G or T (powers of 1024), which may be followed by B or iB.
std::uint64_t parse_memory(std::string_view text);

DeviceChoice parse_device(std::string_view text);

/// A decimal number within bounds.
std::int64_t parse_count(std::string_view option, std::string_view text, std::int64_t least,
                         std::int64_t most);

}  // namespace warpline::app
