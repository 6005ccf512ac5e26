#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpline {

/// A number whose digits stand in groups of three, as in 1,234.5 or 1 234,5.
struct GroupedNumber {
  /// This is the cell without the marks between the groups.
  std::string plain;
  /// It is ',' or '.', or else ' ' for any blank or apostrophe.
  char mark;
  /// It is false for such as 1,234, whose mark may as well be that of decimals.
  bool is_certain;
};

std::optional<GroupedNumber> grouped_number_in(std::string_view cell);

/// The number in a cell, with a decimal point or a decimal comma, and with marks for thousands where they can
/// be nothing else. NaN and infinities count as numbers.
std::optional<double> number_in(std::string_view cell);

}  // namespace warpline
