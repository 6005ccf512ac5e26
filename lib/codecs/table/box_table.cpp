#include "codecs/table/box_table.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "codecs/formats.h"
#include "codecs/table/decimal_marks.h"
#include "codecs/table/number_table.h"
#include "codecs/table/table_columns.h"
#include "core/error.h"
#include "core/paths.h"

namespace warpline {
namespace {

bool names_a_picture(std::string_view cell) {
  return is_data_extension(extension_of(cell));
}

/// A name may begin with `#` or `%`, as a comment does. Such a row is taken, and counts if its file exists.
bool is_box_row(const TableRow& row, std::size_t /*width*/) {
  if (row.cells.size() <= 2) return false;
  if (!row.is_comment) return std::ranges::any_of(row.cells, names_a_picture);
  return names_a_picture(row.cells.front()) && row.cells.front().data() == row.text.data() + 1;
}

Columns edge_columns(const NumberTable& table) {
  if (const std::optional<Columns> named = named_columns(table.header())) return *named;
  const std::vector<std::size_t> numeric = table.numeric_columns();
  if (numeric.size() != 4) {
    fail(ErrorCode::mismatch,
         "line {}: {} of its {} columns are numbers; add a header that tells which are x1, y1, x2 and y2",
         table.row().line, numeric.size(), table.width());
  }
  // The names of other columns may stand for a centre or a size, or put rows first.
  const std::vector<std::string_view>& header = table.header();
  if (!header.empty() &&
      std::ranges::any_of(numeric, [&](std::size_t column) { return !number_in(header[column]); })) {
    fail(ErrorCode::mismatch,
         "its columns are {}, {}, {} and {}, and a box is its edges, not a width and a height; if they are "
         "the edges, name them x1, y1, x2 and y2",
         header[numeric[0]], header[numeric[1]], header[numeric[2]], header[numeric[3]]);
  }
  return {numeric[0], numeric[1], numeric[2], numeric[3]};
}

/// It is the column that names a picture in the first row, or else the first that holds text.
std::size_t file_column(const NumberTable& table, const Columns& edges) {
  const std::vector<std::string_view>& cells = table.row().cells;
  if (const auto named = std::ranges::find_if(cells, names_a_picture); named != cells.end())
    return named - cells.begin();
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (std::ranges::count(edges, column) == 0 && !cells[column].empty() && !number_in(cells[column]))
      return column;
  }
  fail(ErrorCode::mismatch,
       "line {}: no cell names a file; a row is file, x1, y1, x2 and y2, and a name needs its extension, as "
       "in 001.jpg",
       table.row().line);
}

}  // namespace

BoxTable::BoxTable(std::string_view text, std::span<const std::string> folders) {
  if (text.find('\0') != std::string_view::npos)
    fail(ErrorCode::unsupported, "not a text table; save it as CSV");
  NumberTable table(text, {.example = "cat.jpg,10,20,110,140", .is_data = is_box_row});
  const Columns edges = edge_columns(table);
  const std::size_t file = file_column(table, edges);
  DecimalMarks marks(table.thousands_mark());
  do {
    const TableRow& row = table.row();
    if (file >= row.cells.size() || row.cells[file].empty())
      fail(ErrorCode::damaged, "line {}: it names no file", row.line);
    ListedBox box{{NAN, NAN, NAN, NAN}, row.line};
    for (std::size_t i = 0; i < edges.size() && table.is_aligned(std::ranges::max(edges)); ++i)
      box.edges[i] = marks.read(row.cells[edges[i]], row.line);
    std::string path =
        plain_path(std::string(row.text.substr(0, row.is_comment ? 1 : 0)) + row.unquoted(file));
    const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder); };
    if (const auto folder = std::ranges::find_if(folders, holds_it); folder != folders.end())
      path.erase(0, folder->size());
    files_[std::move(path)].push_back(box);
  } while (table.advance());
  marks.check();
}

std::string BoxTable::plain_path(std::string_view path) {
  std::string slashed(path);
  std::ranges::replace(slashed, '\\', '/');
  return std::filesystem::path(slashed).lexically_normal();
}

std::span<const ListedBox> BoxTable::boxes_of(std::string_view path) const {
  const auto found = files_.find(plain_path(path));
  return found == files_.end() ? std::span<const ListedBox>() : found->second;
}

}  // namespace warpline
