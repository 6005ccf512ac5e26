#pragma once

#include <cstdint>
#include <string_view>

#include "core/layout.h"
#include "warpline/batch.h"

// Each reads the value of one option, or throws UsageError with an example of a good one.

namespace warpline::app {

/// A name, `#rgb`, `#rrggbb`, `#rrggbbaa` (the `#` is optional for these two), `R,G,B[,A]` or one gray level.
Color parse_color(std::string_view text);

/// A positive number, or 0 for `none`.
double parse_dpi(std::string_view text);

/// Bytes, with an optional K, M, G or T (powers of 1024), which may be followed by B or iB.
std::uint64_t parse_memory(std::string_view text);

DeviceChoice parse_device(std::string_view text);

/// A decimal number within bounds.
std::int64_t parse_count(std::string_view option, std::string_view text, std::int64_t least,
                         std::int64_t most);

/// `--axes`: whole numbers with commas between them.
std::vector<int> parse_axes(std::string_view text);

/// `WIDTHxHEIGHT`, each from 1.
Size parse_sides(std::string_view option, std::string_view text);

/// A finite number.
double parse_real(std::string_view option, std::string_view text);

/// Finite numbers with commas between them.
std::vector<double> parse_reals(std::string_view option, std::string_view text);

/// `I/N`.
Shard parse_shard(std::string_view text);

/// `X,Y`, both finite.
Point parse_point(std::string_view option, std::string_view text);

}  // namespace warpline::app
