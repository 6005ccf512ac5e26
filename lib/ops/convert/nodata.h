#pragma once

#include "graph/program.h"

// No value may be computed from a sample that has no data. So such samples become NaN, which shows every
// result that they touch.

namespace warpline {

/// Converts to floats in the same levels, with NaN for `nodata`.
Slot plan_hide_nodata(Program& program, Slot slot, double nodata);

/// `compute` is given the picture in `slot` as such floats, and its result is brought back to the picture's
/// type. Where nodata touched that, the result is `fallback`'s sample, or else nodata.
Slot plan_around_nodata(Program& program, Slot slot, double nodata, const std::function<Slot(Slot)>& compute,
                        std::optional<Slot> fallback = std::nullopt);

bool has_nodata(const Payload& values, double nodata);

}  // namespace warpline
