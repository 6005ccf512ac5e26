#include "codecs/table/match_table.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "codecs/table/table_columns.h"
#include "codecs/table/table_rows.h"
#include "core/error.h"

namespace warpline {
namespace {

constexpr std::array kSeparators = {'\t', ';', ',', '|', ' '};

std::size_t numbers_in(const TableRow& row) {
  return std::ranges::count_if(row.cells, [](std::string_view cell) { return number_in(cell).has_value(); });
}

/// What most of the first rows of data look like, under one separator.
struct Form {
  char separator = ' ';
  /// The rows with four numbers or more.
  std::size_t rows = 0;
  std::size_t width = 0;
  std::vector<std::size_t> numeric_columns;
  bool ends_in_separator = false;

  Form(std::string_view text, char tried) : separator(tried) {
    constexpr std::size_t kEnoughRows = 200;
    std::vector<TableRow> data;
    std::map<std::size_t, std::size_t> widths;
    RowReader reader(text, separator);
    for (TableRow row; data.size() < kEnoughRows && reader.next(row);) {
      if (row.is_comment || numbers_in(row) < 4) continue;
      if (++widths[row.cells.size()] >= widths[width]) width = row.cells.size();
      data.push_back(row);
    }
    rows = data.size();
    ends_in_separator =
        std::ranges::all_of(data, [](const TableRow& row) { return row.cells.back().empty(); });
    for (std::size_t column = 0; column < width; ++column) {
      const auto is_numeric = [&](const TableRow& row) {
        return row.cells.size() == width && number_in(row.cells[column]);
      };
      if (2 * static_cast<std::size_t>(std::ranges::count_if(data, is_numeric)) > widths[width])
        numeric_columns.push_back(column);
    }
  }

  /// Whether the cells are 0, 1, 2... or 1, 2, 3..., as pandas and others name columns.
  bool counts_up(const TableRow& row) const {
    const std::size_t first = row.cells.front().empty() ? 1 : 0;
    const std::size_t from = row.cells.front() == "1" ? 1 : 0;
    bool counts = row.cells.size() == width;
    for (std::size_t i = first; counts && i < width; ++i)
      counts = row.cells[i] == std::to_string(i - first + from);
    return counts;
  }

  /// A first row that is damaged, or unlike the others, must not pass for a title.
  bool starts_data(const TableRow& row) const {
    if (row.is_comment || counts_up(row)) return false;
    const std::size_t numbers = numbers_in(row);
    if (row.cells.size() == width ? numbers >= 2 : numbers >= 3 && numbers + 1 >= row.cells.size())
      return true;
    return std::ranges::any_of(kSeparators, [&](char other) {
      TableRow otherwise;
      return RowReader(row.text, other).next(otherwise) && numbers_in(otherwise) >= 4;
    });
  }
};

Form form_of(std::string_view text) {
  std::optional<Form> best;
  for (const char separator : kSeparators) {
    Form form(text, separator);
    if (!best || form.rows > best->rows) best = std::move(form);
  }
  if (best->rows == 0) fail(ErrorCode::damaged, "no line has four numbers, as in 'x1,y1,x2,y2'");
  return *best;
}

Columns columns_of(const Form& form, const TableRow& first, const std::vector<std::string_view>& header,
                   const std::vector<std::string>& asked) {
  if (!asked.empty()) return asked_columns(asked, header, form.width);
  if (const auto offsets = std::ranges::find_if(header, names_an_offset);
      offsets != header.end() && !named_columns(header))
    fail(ErrorCode::mismatch,
         "the column '{}' looks like an offset, and a match is two positions; if it is a position, say so "
         "with `columns`",
         *offsets);
  if (const auto named = named_columns(header)) return *named;
  std::vector<std::size_t> numeric = form.numeric_columns;
  // pandas and R write the rows' numbers first, under no name.
  if (numeric.size() == 5 && numeric[0] == 0 && !header.empty() && header[0].empty())
    numeric.erase(numeric.begin());
  if (form.width == 4) return {0, 1, 2, 3};
  if (numeric.size() != 4) {
    fail(ErrorCode::mismatch,
         "line {}: {} of its {} columns are numbers, and no header tells which are x1, y1, x2 and y2; name "
         "them, as in `columns` 0,1,3,4",
         first.line, numeric.size(), form.width);
  }
  return {numeric[0], numeric[1], numeric[2], numeric[3]};
}

/// Tells decimal marks from separators of thousands, by all the numbers together.
class DecimalMarks {
 public:
  void see(std::string_view cell, double value, std::size_t line) {
    const std::size_t comma = cell.find(',');
    if (comma == std::string_view::npos) {
      const std::size_t point = cell.find('.');
      if (point == std::string_view::npos) {
        largest_whole_ = std::max(largest_whole_, std::abs(value));
      } else {
        point_line_ = line;
        if (cell.size() - point != 4 || std::abs(value) < 1 || std::abs(value) >= 20) has_sure_point_ = true;
      }
      (std::abs(value) < 1000 ? has_small_whole_ : is_decimal_) = true;
    } else {
      if (comma_line_ == 0) std::tie(comma_line_, example_) = std::pair(line, cell);
      if (cell.size() - comma != 4 || std::abs(value) >= 1000 || std::abs(value) < 1) is_decimal_ = true;
    }
  }

  void check() const {
    // Whole numbers in the hundreds, and beside them only such as 2.561.
    if (point_line_ != 0 && !has_sure_point_ && largest_whole_ >= 100 && largest_whole_ < 1000)
      fail(ErrorCode::damaged,
           "line {}: its point may mark decimals or thousands; save the table with no marks for thousands, "
           "or with decimals in every cell",
           point_line_);
    if (comma_line_ == 0) return;
    if (point_line_ != 0) {
      fail(ErrorCode::damaged,
           "line {}: '{}' has a comma, and line {} has a decimal point; use one mark, and none for thousands",
           comma_line_, example_, point_line_);
    }
    if (!is_decimal_ && has_small_whole_)
      fail(ErrorCode::damaged,
           "line {}: the comma in '{}' may mark decimals or thousands; save the table with decimal points",
           comma_line_, example_);
  }

 private:
  std::size_t comma_line_ = 0;
  std::size_t point_line_ = 0;
  std::string_view example_;
  double largest_whole_ = 0;
  bool has_sure_point_ = false;
  bool is_decimal_ = false;
  bool has_small_whole_ = false;
};

/// A row of another width is taken only if its first cells are numbers as in the others, so that none has
/// moved.
void check_width(const TableRow& row, const Form& form, std::size_t last_column) {
  if (row.cells.size() == form.width) return;
  const auto is_number = [](std::string_view cell) { return number_in(cell).has_value(); };
  const auto own =
      std::ranges::find_if(row.cells, [](std::string_view cell) { return cell.starts_with('#'); });
  const auto numbers = static_cast<std::size_t>(std::count_if(row.cells.begin(), own, is_number));
  if (row.cells.size() > last_column && numbers == form.numeric_columns.size() &&
      std::ranges::all_of(form.numeric_columns, [&](std::size_t column) {
        return column > last_column || is_number(row.cells[column]);
      }))
    return;
  fail(ErrorCode::damaged,
       "line {}: it has {} cells, and the other rows have {}; mend it, or put # before it", row.line,
       row.cells.size(), form.width);
}

}  // namespace

std::vector<double> read_match_table(std::string_view text, const std::vector<std::string>& columns) {
  if (text.find('\0') != std::string_view::npos)
    fail(ErrorCode::unsupported,
         "not a text table of matches; to warp an image, add `reference`, `matrix` or `corners`");
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  const Form form = form_of(text);
  RowReader reader(text, form.separator);
  TableRow row;
  std::vector<std::string_view> header;
  bool has_row = reader.next(row);
  for (; has_row && !form.starts_data(row); has_row = reader.next(row)) {
    // A header is a cell short if the rows end in a separator, or if R left out the name of its row names.
    if (row.cells.size() + 1 == form.width && !row.is_comment && named_columns(row.cells))
      row.cells.insert(form.ends_in_separator ? row.cells.end() : row.cells.begin(), "");
    const bool has_asked_name = std::ranges::find_first_of(header, columns) != header.end();
    if (row.cells.size() == form.width && !has_asked_name && !named_columns(header)) header = row.cells;
  }
  if (!has_row) fail(ErrorCode::damaged, "there is a header, but no row of matches");
  const Columns chosen = columns_of(form, row, header, columns);

  std::vector<double> values;
  DecimalMarks marks;
  for (; has_row; has_row = reader.next(row)) {
    if (row.is_comment || row.cells == header) continue;
    check_width(row, form, std::ranges::max(chosen));
    for (const std::size_t column : chosen) {
      const std::string_view cell = row.cells[column];
      const double value = number_in(cell).value_or(NAN);
      if (!std::isfinite(value))
        fail(ErrorCode::damaged, "line {}: '{}' in column {} is not a finite number", row.line,
             cell.substr(0, 40), column);
      marks.see(cell, value, row.line);
      values.push_back(value);
    }
  }
  marks.check();
  return values;
}

}  // namespace warpline
