#include "codecs/table/number_table.h"

#include <algorithm>
#include <map>

#include "codecs/table/table_columns.h"
#include "core/error.h"

namespace warpline {
namespace {

constexpr std::array kSeparators = {'\t', ';', ',', '|', ' '};

std::size_t numbers_in(const TableRow& row) {
  return std::ranges::count_if(row.cells, [](std::string_view cell) { return number_in(cell).has_value(); });
}

std::string_view without_end_mark(std::string_view text) {
  return text.substr(0, text.size() - (text.ends_with('\x1A') ? 1 : 0));
}

}  // namespace

bool may_have_hash_id(const TableRow& row) {
  const std::string_view id = row.cells.front();
  if (!row.is_comment || id.empty() || *(id.data() - 1) != '#') return false;
  // A number with decimals is a value, and no id.
  const bool is_number = number_in(id).has_value();
  return !(is_number && id.find_first_of(".,") != std::string_view::npos) &&
         numbers_in(row) >= (is_number ? 5 : 4);
}

NumberTable::Form::Form(std::string_view text, char tried, bool of_hash_ids) : separator(tried) {
  constexpr std::size_t kEnoughRows = 200;
  std::vector<TableRow> data;
  std::map<std::size_t, std::size_t> widths;
  RowReader reader(text, separator);
  for (TableRow row; data.size() < kEnoughRows && reader.next(row);) {
    if (of_hash_ids ? !may_have_hash_id(row) : row.is_comment || numbers_in(row) < 4) continue;
    if (++widths[row.cells.size()] >= widths[width]) width = row.cells.size();
    data.push_back(row);
  }
  rows = data.size();
  ends_in_separator = std::ranges::all_of(data, [](const TableRow& row) { return row.cells.back().empty(); });
  for (std::size_t column = of_hash_ids ? 1 : 0; column < width; ++column) {
    const auto is_numeric = [&](const TableRow& row) {
      return row.cells.size() == width && number_in(row.cells[column]);
    };
    if (2 * static_cast<std::size_t>(std::ranges::count_if(data, is_numeric)) > widths[width])
      numeric_columns.push_back(column);
  }
  for (const TableRow& row : data) {
    for (const std::string_view cell : row.cells) {
      const std::optional<GroupedNumber> grouped = grouped_number_in(cell);
      // Without decimals it may be a list or an address, in a column that is not read.
      if (grouped && grouped->mark != ' ' && grouped->plain.find_first_of(".,") != std::string::npos)
        thousands_mark = grouped->mark;
    }
  }
}

// Whether the cells are 0, 1, 2... or 1, 2, 3..., as pandas and others name columns.
bool NumberTable::Form::counts_up(const TableRow& row) const {
  const std::size_t first = row.cells.front().empty() ? 1 : 0;
  const std::size_t from = row.cells.front() == "1" ? 1 : 0;
  bool counts = row.cells.size() == width;
  for (std::size_t i = first; counts && i < width; ++i)
    counts = row.cells[i] == std::to_string(i - first + from);
  return counts;
}

// A first row that is damaged, or unlike the others, must not pass for a title.
bool NumberTable::Form::starts_data(const TableRow& row) const {
  if (row.is_comment || counts_up(row)) return false;
  const std::size_t numbers = numbers_in(row);
  if (row.cells.size() == width ? numbers >= 2 : numbers >= 3 && numbers + 1 >= row.cells.size()) return true;
  return std::ranges::any_of(kSeparators, [&](char other) {
    TableRow otherwise;
    return RowReader(row.text, other).next(otherwise) && numbers_in(otherwise) >= 4;
  });
}

NumberTable::Form NumberTable::Form::of(std::string_view text) {
  Form best({}, ' ', false);
  for (const bool of_hash_ids : {false, true}) {
    for (const char separator : kSeparators) {
      if (Form form(text, separator, of_hash_ids); form.rows > best.rows) best = std::move(form);
    }
    if (best.rows > 0) break;
  }
  return best;
}

NumberTable::NumberTable(std::string_view text, const Kind& kind)
    : is_data_(kind.is_data),
      form_(Form::of(without_end_mark(text))),
      reader_(without_end_mark(text), form_.separator) {
  if (form_.rows == 0) fail(ErrorCode::damaged, "no line has four numbers, as in '{}'", kind.example);
  while (reader_.next(row_)) {
    if (form_.starts_data(row_) || is_known_data()) return;
    std::vector<std::string_view>& cells = row_.cells;
    // A header is a cell short if the rows end in a separator, or if R left out the name of its row names.
    if (cells.size() + 1 == form_.width && !row_.is_comment && named_columns(cells))
      cells.insert(form_.ends_in_separator ? cells.end() : cells.begin(), "");
    const bool has_wanted_name = std::ranges::find_first_of(header_, kind.wanted_names) != header_.end();
    if (cells.size() == form_.width && !has_wanted_name && !named_columns(header_)) header_ = cells;
  }
  fail(ErrorCode::damaged, "there is a header, but no row such as '{}'", kind.example);
}

std::vector<std::size_t> NumberTable::numeric_columns() const {
  std::vector<std::size_t> numeric = form_.numeric_columns;
  // pandas and R write the rows' numbers first, under no name.
  if (numeric.size() == 5 && numeric[0] == 0 && !header_.empty() && header_[0].empty())
    numeric.erase(numeric.begin());
  return numeric;
}

bool NumberTable::advance() {
  while (reader_.next(row_)) {
    if ((!row_.is_comment || is_known_data()) && row_.cells != header_) return true;
  }
  return false;
}

bool NumberTable::is_aligned(std::size_t last_column) const {
  const std::vector<std::string_view>& cells = row_.cells;
  if (cells.size() == form_.width) return true;
  const auto is_number = [](std::string_view cell) { return number_in(cell).has_value(); };
  const auto own = std::ranges::find_if(cells, [](std::string_view cell) { return cell.starts_with('#'); });
  const auto numbers = static_cast<std::size_t>(std::count_if(cells.begin(), own, is_number));
  return cells.size() > last_column && numbers == form_.numeric_columns.size() &&
         std::ranges::all_of(form_.numeric_columns, [&](std::size_t column) {
           return column > last_column || is_number(cells[column]);
         });
}

}  // namespace warpline
