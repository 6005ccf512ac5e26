#include "codecs/table/match_table.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "codecs/table/decimal_marks.h"
#include "codecs/table/number_table.h"
#include "codecs/table/summary_rows.h"
#include "codecs/table/table_columns.h"
#include "core/error.h"
#include "core/text.h"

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

bool is_row_with_hash_id(const TableRow& row, std::size_t width) {
  return row.cells.size() == width && may_have_hash_id(row);
}

/// An id such as #12 is read as one, unless without its # it looks like the ids of other rows. It may then be
/// a row that was turned into a comment.
class HashIds {
 public:
  void see(const TableRow& row) {
    (row.is_comment ? with_hash_ : without_).try_emplace(pattern_of(row.cells.front()), row.line);
  }

  void check() const {
    for (const auto& [pattern, line] : with_hash_) {
      if (!without_.contains(pattern)) continue;
      fail(ErrorCode::damaged,
           "line {}: its # may begin an id or a comment; put a space after it for a comment, or quote the id",
           line);
    }
  }

 private:
  /// Gives a run of digits as 9 and a run of letters as a, so that p12 and q7 are alike.
  static std::string pattern_of(std::string_view id) {
    std::string pattern;
    for (const char c : lower_case(id)) {
      const char kind = c >= '0' && c <= '9' ? '9' : (c >= 'a' && c <= 'z') || (c & 0x80) != 0 ? 'a' : c;
      if (!pattern.ends_with(kind)) pattern += kind;
    }
    return pattern;
  }

  /// These give the first line of each pattern.
  std::map<std::string, std::size_t> with_hash_;
  std::map<std::string, std::size_t> without_;
};

std::array<double, 4> match_in(const NumberTable& table, const Columns& chosen, DecimalMarks& marks) {
  const TableRow& row = table.row();
  if (!table.is_aligned(std::ranges::max(chosen))) {
    fail(ErrorCode::damaged,
         "line {}: it has {} cells, and the other rows have {}; mend it, or put # and a space before it",
         row.line, row.cells.size(), table.width());
  }
  std::array<double, 4> match{};
  std::ranges::transform(chosen, match.begin(), [&](std::size_t column) {
    const double value = marks.read(row.cells[column], row.line);
    if (!std::isfinite(value))
      fail(ErrorCode::damaged, "line {}: '{}' in column {} is not a finite number", row.line,
           row.cells[column].substr(0, 40), column);
    return value;
  });
  return match;
}

}  // namespace

std::vector<double> read_match_table(std::string_view text, const std::vector<std::string>& columns) {
  if (text.find('\0') != std::string_view::npos)
    fail(ErrorCode::unsupported,
         "not a text table of matches; to warp an image, add `reference`, `matrix` or `corners`");
  NumberTable table(text, {"x1,y1,x2,y2", columns, is_row_with_hash_id});
  const Columns chosen = columns_of(table, columns);

  std::vector<double> values;
  const bool has_ids = std::ranges::count(chosen, 0) == 0;
  DecimalMarks marks(table.thousands_mark());
  SummaryRows summaries;
  HashIds ids;
  do {
    const TableRow& row = table.row();
    if ((row.is_comment && !has_ids) || summaries.is_labelled(table)) continue;
    const std::array<double, 4> match = match_in(table, chosen, marks);
    if (summaries.is_total(match)) continue;
    if (has_ids) ids.see(row);
    values.insert(values.end(), match.begin(), match.end());
  } while (table.advance());
  ids.check();
  marks.check();
  return values;
}

}  // namespace warpline
