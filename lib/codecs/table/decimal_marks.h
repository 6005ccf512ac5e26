#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <tuple>

#include "codecs/table/cell_number.h"
#include "core/error.h"

namespace warpline {

/// Tells decimal marks from separators of thousands, by all the numbers together.
class DecimalMarks {
 public:
  /// `thousands_mark` is 0 unless the table is known to have that one.
  explicit DecimalMarks(char thousands_mark) : thousands_mark_(thousands_mark) {}

  /// Returns the number in a cell, or NaN. It can be trusted only once `check` has passed.
  double read(std::string_view cell, std::size_t line) {
    const std::optional<GroupedNumber> grouped = grouped_number_in(cell);
    const bool has_groups = grouped && (grouped->is_certain || grouped->mark == thousands_mark_);
    const double value = number_in(has_groups ? grouped->plain : cell).value_or(NAN);
    if (!std::isfinite(value)) return value;
    if (!has_groups) {
      cell.find(',') != std::string_view::npos ? see_decimal_comma(cell, value, line)
                                               : see_without_comma(cell, value, line);
    } else if (grouped->mark == '.' || grouped->plain.find(',') != std::string::npos) {
      see_decimal_comma(cell, value, line);
    } else if (grouped->mark == ',' || grouped->plain.find('.') != std::string::npos) {
      std::tie(point_line_, has_sure_point_) = std::pair(line, true);
    }
    return value;
  }

  void check() const {
    // Beside whole numbers in the hundreds, a number such as 2.561 may well be one in the thousands.
    if (point_line_ != 0 && !has_sure_point_ && largest_whole_ >= 100 && largest_whole_ < 1000)
      fail(ErrorCode::damaged,
           "line {}: its point may mark decimals or thousands; save the table with no marks for thousands, "
           "or with decimals in every cell",
           point_line_);
    if (comma_line_ == 0) return;
    if (point_line_ != 0) {
      fail(ErrorCode::damaged,
           "line {}: '{}' seems to have a decimal comma, and line {} a decimal point; use one mark, and none "
           "for thousands",
           comma_line_, example_, point_line_);
    }
    if (!is_decimal_ && has_small_whole_)
      fail(ErrorCode::damaged,
           "line {}: the comma in '{}' may mark decimals or thousands; save the table with decimal points",
           comma_line_, example_);
  }

 private:
  void see_without_comma(std::string_view cell, double value, std::size_t line) {
    const std::size_t point = cell.find('.');
    if (point == std::string_view::npos) {
      largest_whole_ = std::max(largest_whole_, std::abs(value));
    } else {
      point_line_ = line;
      if (cell.size() - point != 4 || std::abs(value) < 1 || std::abs(value) >= 20) has_sure_point_ = true;
    }
    (std::abs(value) < 1000 ? has_small_whole_ : is_decimal_) = true;
  }

  void see_decimal_comma(std::string_view cell, double value, std::size_t line) {
    if (comma_line_ == 0) std::tie(comma_line_, example_) = std::pair(line, cell);
    if (cell.size() - cell.find(',') != 4 || std::abs(value) >= 1000 || std::abs(value) < 1)
      is_decimal_ = true;
  }

  char thousands_mark_;
  std::size_t comma_line_ = 0;
  std::size_t point_line_ = 0;
  std::string_view example_;
  double largest_whole_ = 0;
  bool has_sure_point_ = false;
  bool is_decimal_ = false;
  bool has_small_whole_ = false;
};

}  // namespace warpline
