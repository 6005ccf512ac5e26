#pragma once

#include "core/field_table.h"
#include "warpline/homography.h"

namespace warpline {

inline constexpr const char* kAligningGroup = "Aligning images";

template <>
void declare_fields(FieldTable& table, AlignOptions& options);

}  // namespace warpline
