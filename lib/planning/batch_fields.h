#pragma once

#include "core/field_table.h"
#include "warpline/batch.h"

namespace warpline {

/// These are the options that every command has.
template <>
void declare_fields(FieldTable& table, BatchOptions& options);

}  // namespace warpline
