#pragma once

#include "core/field_table.h"
#include "warpline/homography.h"

namespace warpline {

inline constexpr const char* kFittingGroup = "Fitting";
inline constexpr const char* kGivenMapGroup = "Warping by a given map";

template <>
void declare_fields(FieldTable& table, FitOptions& options);

/// Where `matrix` names a file, its row sets only `matrix_file`, and `read_step` loads that.
template <>
void declare_fields(FieldTable& table, PerspectiveOptions& options);

}  // namespace warpline
