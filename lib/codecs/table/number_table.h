#pragma once

#include <span>
#include <string>

#include "codecs/table/cell_number.h"
#include "codecs/table/table_rows.h"

namespace warpline {

/// Tells whether a row that looks like a comment may be data whose first cell is an id such as #12.
bool may_have_hash_id(const TableRow& row);

/// A text table whose rows have four numbers or more. It finds the separator and the header, and passes over
/// titles and comments. It refers to the text.
class NumberTable {
 public:
  struct Kind {
    /// A row as it might be written, for messages.
    std::string_view example;
    /// The header is the line that has one of these names, if any does.
    std::span<const std::string> wanted_names = {};
    /// If it is set, a row that passes it is data, however few numbers it has, and even if it looks like a
    /// comment. `width` is that of the table.
    bool (*is_data)(const TableRow& row, std::size_t width) = nullptr;
  };

  /// Throws InputError if there is no row of data.
  NumberTable(std::string_view text, const Kind& kind);

  /// It has a cell for each column, or none.
  const std::vector<std::string_view>& header() const { return header_; }
  std::size_t width() const { return form_.width; }
  /// Returns ',' or '.' if a number in the first rows shows that to be the mark for thousands, and else 0.
  char thousands_mark() const { return form_.thousands_mark; }
  /// The columns that mostly hold numbers, but for one that only numbers the rows.
  std::vector<std::size_t> numeric_columns() const;

  /// The current row of data, which is at first the first.
  const TableRow& row() const { return row_; }
  /// Goes on to the next, and returns false at the end of the table.
  bool advance();
  /// Tells whether the row's cells up to `last_column` are in their places. In a row of another width they
  /// are only if they are numbers just where those of the other rows are.
  bool is_aligned(std::size_t last_column) const;

 private:
  /// What most of the first rows of data look like, under one separator.
  struct Form {
    char separator = ' ';
    /// The rows with four numbers or more.
    std::size_t rows = 0;
    std::size_t width = 0;
    std::vector<std::size_t> numeric_columns;
    bool ends_in_separator = false;
    char thousands_mark = 0;

    /// With `of_hash_ids`, the rows that count are those that `may_have_hash_id`.
    Form(std::string_view text, char tried, bool of_hash_ids);
    static Form of(std::string_view text);

    bool counts_up(const TableRow& row) const;
    bool starts_data(const TableRow& row) const;
  };

  bool is_known_data() const { return is_data_ != nullptr && is_data_(row_, form_.width); }

  bool (*is_data_)(const TableRow& row, std::size_t width);
  Form form_;
  RowReader reader_;
  TableRow row_;
  std::vector<std::string_view> header_;
};

}  // namespace warpline
