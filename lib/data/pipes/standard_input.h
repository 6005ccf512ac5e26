#pragma once

#include "data/input.h"

namespace warpline {

/// Standard input as an input named `stdin`, with the extension that its content calls for. Of an archive in
/// a pipe only the start is read, and of anything else all. Throws UsageError.
Input standard_input();

}  // namespace warpline
