#include "codecs/table/summary_rows.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/text.h"

namespace warpline {

namespace {

std::string word_in(std::string_view cell) {
  return lower_case(cell.substr(0, cell.size() - (cell.ends_with(':') ? 1 : 0)));
}

bool comes_again(NumberTable table, std::size_t column, const std::string& word) {
  while (table.advance()) {
    if (column < table.row().cells.size() && word_in(table.row().cells[column]) == word) return true;
  }
  return false;
}

}  // namespace

bool SummaryRows::is_labelled(const NumberTable& table) {
  constexpr std::array<std::string_view, 4> kTotals = {"total", "totals", "subtotal", "grand total"};
  // In several rows such a word names a method or a group.
  constexpr std::array<std::string_view, 9> kStatistics = {"sum", "mean",  "average", "avg",  "median",
                                                           "std", "stdev", "sd",      "count"};
  // By themselves these two may well be the names of points.
  constexpr std::array<std::string_view, 2> kLaterStatistics = {"min", "max"};
  const std::vector<std::string_view>& cells = table.row().cells;
  const bool follows_label = std::exchange(follows_label_, false);
  // A label stands first, or after the row's number.
  for (std::size_t column = 0; column < std::min<std::size_t>(cells.size(), 2); ++column) {
    if (cells[column].empty() || cells[column].front() < 'A') continue;
    const std::string word = word_in(cells[column]);
    if (std::ranges::count(kStatistics, word) > 0) {
      if (!labels_.contains(word)) labels_[word] = !comes_again(table, column, word);
      follows_label_ |= labels_[word];
    }
    follows_label_ |= std::ranges::count(kTotals, word) > 0 ||
                      (follows_label && std::ranges::count(kLaterStatistics, word) > 0);
  }
  return follows_label_;
}

bool SummaryRows::is_total(const std::array<double, 4>& values) {
  // The corners of a unit square add up to a point of the same grid, so a few rows prove nothing.
  constexpr std::size_t kFewestRows = 8;
  // A spreadsheet adds the values up before it rounds them.
  constexpr double kTolerance = 1e-3;
  bool is_sum = rows_ >= kFewestRows;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double size = std::abs(sums_[i]);
    is_sum = is_sum && size > 2 * largest_[i] && std::abs(values[i] - sums_[i]) <= kTolerance * size;
  }
  if (is_sum) return true;
  ++rows_;
  for (std::size_t i = 0; i < values.size(); ++i) {
    sums_[i] += values[i];
    largest_[i] = std::max(largest_[i], std::abs(values[i]));
  }
  return false;
}

}  // namespace warpline
