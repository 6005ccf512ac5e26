#include "codecs/table/table_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace warpline {
namespace {

/// The columns whose names are the same but for their axis.
struct PointColumns {
  std::string name;
  std::array<std::optional<std::size_t>, 2> axes;
};

/// Lower case, with only letters, digits and primes, without words for units, and with x and y for column and
/// row. The edges of a box become its corners.
std::string bare_name(std::string_view cell) {
  constexpr std::array<std::string_view, 9> kIdleWords = {"px", "pix", "pixel", "pixels", "mm",
                                                          "pt", "pts", "point", "coord"};
  std::string spaced;
  for (const char c : lower_case(cell)) {
    const bool is_digit = (c >= '0' && c <= '9') || c == '\'';
    spaced += c >= 'a' && c <= 'z' ? std::string{c} : is_digit ? std::string{' ', c, ' '} : " ";
  }
  std::string name;
  for (const std::string_view word : split(spaced, ' ')) {
    if (std::ranges::count(kIdleWords, word) == 0)
      name += word == "row" ? "y" : word == "col" || word == "column" ? "x" : word;
  }
  // Each four are x1, y1, x2 and y2.
  constexpr std::array<std::string_view, 16> kEdges = {"left", "top",  "right", "bottom", "xmin", "ymin",
                                                       "xmax", "ymax", "minx",  "miny",   "maxx", "maxy",
                                                       "x1",   "y1",   "x2",    "y2"};
  const auto* edge = std::ranges::find(kEdges, name);
  return edge == kEdges.end() ? name : std::string(kEdges.at(12 + (edge - kEdges.begin()) % 4));
}

/// Whether a point of this name is the source, though it stands after `other`.
bool comes_before(std::string_view name, std::string_view other) {
  constexpr std::array<std::string_view, 6> kSources = {"src", "source", "from", "input", "query", "moving"};
  constexpr std::array<std::string_view, 8> kTargets = {"dst",    "dest", "target",    "to",
                                                        "output", "ref",  "reference", "fixed"};
  if (std::ranges::count(kSources, name) > 0 || std::ranges::count(kTargets, other) > 0) return true;
  const auto [own, others] = std::ranges::mismatch(name, other);
  if (name.size() != other.size()) return own == name.end();
  return own != name.end() && std::equal(own + 1, name.end(), others + 1) && *own < *others &&
         (*others <= '9' || *others == 'b');
}

}  // namespace

Columns asked_columns(const std::vector<std::string>& asked, std::span<const std::string_view> header,
                      std::size_t width) {
  Columns columns{};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto number = parse_number<std::size_t>(asked[i]);
    const auto is_named = [&](std::string_view cell) { return lower_case(cell) == lower_case(asked[i]); };
    if (number && *number >= width)
      fail(ErrorCode::mismatch, "`columns`: there is no column {}; the {} columns count from 0", *number,
           width);
    if (!number && std::ranges::count_if(header, is_named) != 1) {
      fail(ErrorCode::mismatch, "`columns`: '{}' is not the name of one column; {}", asked[i],
           header.empty() ? "there is no header, so give numbers from 0"
                          : fmt::format("the header has {}", fmt::join(header, ", ")));
    }
    columns[i] = number ? *number : std::ranges::find_if(header, is_named) - header.begin();
  }
  if (std::set(columns.begin(), columns.end()).size() != columns.size())
    fail(ErrorCode::mismatch, "`columns` names one column twice");
  return columns;
}

bool names_an_offset(std::string_view name) {
  const std::string bare = bare_name(name);
  return bare == "dx" || bare == "dy" || bare.starts_with("delta") || bare.starts_with("flow") ||
         bare.starts_with("offset");
}

std::optional<Columns> named_columns(std::span<const std::string_view> header) {
  std::vector<PointColumns> points;
  for (std::size_t column = 0; column < header.size(); ++column) {
    std::string name = bare_name(header[column]);
    // The axis is the first letter or the last, or the last before a number.
    const std::size_t last_letter = name.find_last_not_of("0123456789'");
    if (last_letter == std::string::npos || names_an_offset(header[column])) continue;
    const std::size_t at =
        name.find_first_of("xyuv") == 0 && name.find_first_of("xy", last_letter) != last_letter ? 0
                                                                                                : last_letter;
    const std::size_t axis = std::string_view("xyuv").find(name[at]);
    if (axis == std::string_view::npos) continue;
    name.erase(at, 1);
    if (axis >= 2) name += '*';
    // In "y, x, y, x" a name that comes again begins another point.
    auto point = std::ranges::find_if(
        points, [&](const PointColumns& known) { return known.name == name && !known.axes[axis % 2]; });
    if (point == points.end()) point = points.insert(point, {name, {}});
    point->axes[axis % 2] = column;
  }
  std::erase_if(points, [](const PointColumns& point) { return !point.axes[0] || !point.axes[1]; });
  if (points.size() != 2) return std::nullopt;
  if (comes_before(points[1].name, points[0].name)) std::swap(points[0], points[1]);
  Columns columns{};
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = points[i / 2].axes[i % 2].value_or(0);
  return columns;
}

}  // namespace warpline
