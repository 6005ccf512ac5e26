#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Text as rows of cells, which are views into it.

namespace warpline {

struct TableRow {
  /// Lines are counted from 1.
  std::size_t line = 0;
  /// It began with `#`, `%` or `//`, which is not in the first cell.
  bool is_comment = false;
  std::vector<std::string_view> cells;
  std::string_view text;
  /// Each cell as it is written, with its quotes. It is empty for a cell that has none.
  std::vector<std::string_view> quoted;

  /// The cell as a name. That is all that stands between its quotes, blanks too, with that quote undoubled.
  std::string unquoted(std::size_t column) const;
};

/// Reads the rows that are neither blank nor Markdown's fences. Cells are trimmed, and lose their quotes.
class RowReader {
 public:
  /// A `separator` of ' ' stands for any run of spaces and tabs.
  RowReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// Reads the next row, and returns false at the end of the table.
  bool next(TableRow& row);

 private:
  void skip_blanks();
  void take_cell(TableRow& row);

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 1;
};

}  // namespace warpline
