#include "codecs/table/match_table.h"

#include <algorithm>
#include <cmath>

#include "codecs/table/decimal_marks.h"
#include "codecs/table/number_table.h"
#include "codecs/table/table_columns.h"
#include "core/error.h"

namespace warpline {
namespace {

Columns columns_of(const NumberTable& table, const std::vector<std::string>& asked) {
  const std::vector<std::string_view>& header = table.header();
  if (!asked.empty()) return asked_columns(asked, header, table.width());
  if (const auto offsets = std::ranges::find_if(header, names_an_offset);
      offsets != header.end() && !named_columns(header))
    fail(ErrorCode::mismatch,
         "the column '{}' looks like an offset, and a match is two positions; if it is a position, say so "
         "with `columns`",
         *offsets);
  if (const auto named = named_columns(header)) return *named;
  const std::vector<std::size_t> numeric = table.numeric_columns();
  if (table.width() == 4) return {0, 1, 2, 3};
  if (numeric.size() != 4) {
    fail(ErrorCode::mismatch,
         "line {}: {} of its {} columns are numbers, and no header tells which are x1, y1, x2 and y2; name "
         "them, as in `columns` 0,1,3,4",
         table.row().line, numeric.size(), table.width());
  }
  return {numeric[0], numeric[1], numeric[2], numeric[3]};
}

}  // namespace

std::vector<double> read_match_table(std::string_view text, const std::vector<std::string>& columns) {
  if (text.find('\0') != std::string_view::npos)
    fail(ErrorCode::unsupported,
         "not a text table of matches; to warp an image, add `reference`, `matrix` or `corners`");
  NumberTable table(text, {"x1,y1,x2,y2", columns});
  const Columns chosen = columns_of(table, columns);

  std::vector<double> values;
  DecimalMarks marks;
  do {
    const TableRow& row = table.row();
    if (!table.is_aligned(std::ranges::max(chosen))) {
      fail(ErrorCode::damaged,
           "line {}: it has {} cells, and the other rows have {}; mend it, or put # before it", row.line,
           row.cells.size(), table.width());
    }
    for (const std::size_t column : chosen) {
      const std::string_view cell = row.cells[column];
      const double value = number_in(cell).value_or(NAN);
      if (!std::isfinite(value))
        fail(ErrorCode::damaged, "line {}: '{}' in column {} is not a finite number", row.line,
             cell.substr(0, 40), column);
      marks.see(cell, value, row.line);
      values.push_back(value);
    }
  } while (table.advance());
  marks.check();
  return values;
}

}  // namespace warpline
