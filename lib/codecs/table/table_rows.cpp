#include "codecs/table/table_rows.h"

#include <algorithm>
#include <string>

namespace warpline {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

std::string_view trimmed(std::string_view cell) {
  for (std::size_t before = 0; before != cell.size();) {
    before = cell.size();
    for (const std::string_view blank : {std::string_view(" "), std::string_view("\t"), kNoBreakSpace}) {
      if (cell.starts_with(blank)) cell.remove_prefix(blank.size());
      if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
    }
  }
  return cell;
}

bool ends_line(char letter) {
  return letter == '\n' || letter == '\r';
}

}  // namespace

std::string TableRow::unquoted(std::size_t column) const {
  const std::string_view written = quoted[column];
  if (written.empty()) return std::string(cells[column]);
  std::string cell(written.substr(1, written.size() - 2));
  const std::string doubled(2, written.front());
  for (std::size_t at = 0; (at = cell.find(doubled, at)) != std::string::npos; ++at) cell.erase(at, 1);
  return cell;
}

void RowReader::skip_blanks() {
  while (!rest_.empty() && (rest_.front() == ' ' || (rest_.front() == '\t' && separator_ != '\t')))
    rest_.remove_prefix(1);
}

void RowReader::take_cell(TableRow& row) {
  const auto ends_cell = [&](char letter) {
    return ends_line(letter) || letter == separator_ || (separator_ == ' ' && letter == '\t');
  };
  skip_blanks();
  if (!row.is_comment && (rest_.starts_with('"') || rest_.starts_with('\''))) {
    const char quote = rest_.front();
    std::size_t close = rest_.find(quote, 1);
    while (close != std::string_view::npos && close + 1 < rest_.size() && rest_[close + 1] == quote)
      close = rest_.find(quote, close + 2);
    // A quote is a letter like any other if it is not closed at the end of a cell, or if it would swallow
    // rows.
    if (close != std::string_view::npos) {
      const std::string_view inside = rest_.substr(1, close - 1);
      const std::size_t after =
          separator_ == ' ' ? close + 1 : std::min(rest_.find_first_not_of(' ', close + 1), rest_.size());
      if ((after == rest_.size() || ends_cell(rest_[after])) &&
          (std::ranges::none_of(inside, ends_line) || std::ranges::count_if(inside, ends_cell) < 4)) {
        line_ += std::ranges::count(inside, '\n');
        row.cells.push_back(trimmed(inside));
        row.quoted.push_back(rest_.substr(0, close + 1));
        rest_.remove_prefix(after);
        return;
      }
    }
  }
  const std::string_view cell(rest_.begin(), std::ranges::find_if(rest_, ends_cell));
  rest_.remove_prefix(cell.size());
  row.cells.push_back(trimmed(cell));
  row.quoted.emplace_back();
}

bool RowReader::next(TableRow& row) {
  while (!rest_.empty()) {
    row.line = line_;
    row.cells.clear();
    row.quoted.clear();
    row.text = rest_;
    skip_blanks();
    // A spreadsheet's "#N/A" is a cell, and must not make its row vanish.
    const bool is_error_value = rest_.starts_with("#N/A") || rest_.starts_with("#VALUE!") ||
                                rest_.starts_with("#DIV/0!") || rest_.starts_with("#REF!") ||
                                rest_.starts_with("#NUM!") || rest_.starts_with("#NAME?");
    row.is_comment =
        (rest_.starts_with('#') && !is_error_value) || rest_.starts_with('%') || rest_.starts_with("//");
    if (row.is_comment) rest_.remove_prefix(rest_.front() == '/' ? 2 : 1);
    for (;;) {
      take_cell(row);
      if (separator_ == ' ') skip_blanks();
      if (rest_.empty() || ends_line(rest_.front())) break;
      if (separator_ != ' ') rest_.remove_prefix(1);
    }
    row.text.remove_suffix(rest_.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
    ++line_;
    const bool is_fence = row.text.starts_with("~~~") || row.text.starts_with(std::string(3, '`'));
    if (!is_fence && !std::ranges::all_of(row.cells, &std::string_view::empty)) return true;
  }
  return false;
}

}  // namespace warpline
