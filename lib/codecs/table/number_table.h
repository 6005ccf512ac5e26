#pragma once

#include <span>
#include <string>

#include "codecs/table/table_rows.h"

namespace warpline {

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
    /// comment.
    bool (*is_data)(const TableRow& row) = nullptr;
  };

  /// Throws InputError if there is no row of data.
  NumberTable(std::string_view text, const Kind& kind);

  /// It has a cell for each column, or none.
  const std::vector<std::string_view>& header() const { return header_; }
  std::size_t width() const { return form_.width; }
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

    Form(std::string_view text, char tried);
    static Form of(std::string_view text);

    bool counts_up(const TableRow& row) const;
    bool starts_data(const TableRow& row) const;
  };

  bool is_known_data() const { return is_data_ != nullptr && is_data_(row_); }

  bool (*is_data_)(const TableRow& row);
  Form form_;
  RowReader reader_;
  TableRow row_;
  std::vector<std::string_view> header_;
};

}  // namespace warpline
