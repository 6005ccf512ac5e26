#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

/// The places of x1, y1, x2 and y2 in a row.
using Columns = std::array<std::size_t, 4>;

/// What `--columns` asks for, by the names in `header` or by number. Fails the input.
Columns asked_columns(const std::vector<std::string>& asked, std::span<const std::string_view> header,
                      std::size_t width);

/// Whether a column's name is that of a displacement, such as dx or flow_y.
bool names_an_offset(std::string_view name);

/// What the names in a header settle: exactly two pairs of an x and a y, such as x1 y1 x2 y2 or dst_x src_x
/// dst_y src_y.
std::optional<Columns> named_columns(std::span<const std::string_view> header);

}  // namespace warpline
