#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/field_text.h"
#include "warpline/batch.h"

// The values of a batch's options that have a syntax of their own. Each reader throws UsageError with an
// example of a good value.

namespace warpline {

/// Reads a name, `#rgb`, `#rrggbb`, `#rrggbbaa` (the `#` is optional for these two), `R,G,B[,A]` or one
/// level.
Color read_color(const FieldText& given);

/// Reads a positive number, or "none" as 0.
double read_dpi(const FieldText& given);

/// Reads bytes, with an optional K, M, G or T (powers of 1024), which may be followed by B or iB.
std::uint64_t read_bytes(const FieldText& given);

DeviceChoice read_device(const FieldText& given);
std::string value_text(DeviceChoice device);

/// Reads finite numbers with commas between them.
std::vector<double> read_channel_values(const FieldText& given);

/// Reads `I/N`.
Shard read_shard(const FieldText& given);

}  // namespace warpline
