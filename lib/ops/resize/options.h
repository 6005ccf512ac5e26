#pragma once

#include "warpline/resize.h"

namespace warpline {

/// Throws UsageError for options that cannot work on any input.
void check_resize_options(const ResizeOptions& options);

}  // namespace warpline
