#pragma once

#include <string>
#include <string_view>

// These functions are for disks that take `A.jpg` and `a.jpg` for one name.

namespace warpline {

/// Returns the name in lower case, by Unicode's rules if it is UTF-8.
std::string case_folded(std::string_view name);

/// Finds out by making a hidden file in that folder, or in the nearest one above it that exists. False if
/// that cannot be done.
bool ignores_case(std::string folder);

}  // namespace warpline
