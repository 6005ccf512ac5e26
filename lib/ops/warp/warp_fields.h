#pragma once

#include "core/field_table.h"
#include "warpline/warp.h"

namespace warpline {

/// The heading of the options that say how a homography's result is sampled.
inline constexpr const char* kWarpingGroup = "Warping";

/// Every operation that samples under a coordinate map includes these rows, under a heading of its own
/// choice.
template <>
void declare_fields(FieldTable& table, WarpOptions& options);

}  // namespace warpline
