#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpline {

/// x1, y1, x2 and y2 of each row of a text table, as docs/homography.md describes them. `columns` is
/// `--columns`, or empty. Throws InputError, with the line, rather than guess or pass over a row of data.
std::vector<double> read_match_table(std::string_view text, const std::vector<std::string>& columns);

}  // namespace warpline
