#pragma once

#include <string>
#include <vector>

namespace warpline {

/// The names in a file, or on standard input for "-": separated by NULs if there is one, else by lines, which
/// may end in CRLF. Empty ones are left out. Throws UsageError.
std::vector<std::string> read_file_list(const std::string& path);

}  // namespace warpline
