#include "codecs/table/cell_number.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace warpline {
namespace {

constexpr std::string_view kMinusSign = "\xE2\x88\x92";

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

std::optional<double> ungrouped_number_in(std::string_view cell) {
  std::string spelled(cell.substr(cell.starts_with('+') && !cell.starts_with("+-") ? 1 : 0));
  if (spelled.starts_with(kMinusSign)) spelled.replace(0, kMinusSign.size(), "-");
  std::ranges::replace(spelled, ',', '.');
  return parse_number<double>(spelled);
}

}  // namespace

std::optional<GroupedNumber> grouped_number_in(std::string_view cell) {
  // The last three are the no-break space, its narrow form, and the curly apostrophe.
  constexpr std::array<std::string_view, 7> kMarks = {
      ",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"};
  const std::size_t sign = cell.starts_with(kMinusSign)    ? kMinusSign.size()
                           : cell.find_first_of("+-") == 0 ? 1
                                                           : 0;
  const std::size_t first_group = leading_digits(cell.substr(sign));
  if (first_group == 0 || first_group > 3 || cell[sign] == '0') return std::nullopt;
  std::string_view rest = cell.substr(sign + first_group);
  const auto* mark =
      std::ranges::find_if(kMarks, [&](std::string_view one) { return rest.starts_with(one); });
  if (mark == kMarks.end()) return std::nullopt;

  std::string plain(cell.substr(0, sign + first_group));
  int groups = 1;
  for (; rest.starts_with(*mark); rest.remove_prefix(3), ++groups) {
    rest.remove_prefix(mark->size());
    if (leading_digits(rest) != 3) return std::nullopt;
    plain += rest.substr(0, 3);
  }
  const bool has_decimals =
      rest.find_first_of(".,") == 0 && 1 + leading_digits(rest.substr(1)) == rest.size();
  if (!rest.empty() && !has_decimals) return std::nullopt;
  const char kind = *mark == "," || *mark == "." ? mark->front() : ' ';
  return GroupedNumber{plain.append(rest), kind, kind == ' ' || has_decimals || groups > 2};
}

std::optional<double> number_in(std::string_view cell) {
  if (const auto plain = parse_number<double>(cell)) return plain;
  if (const auto ungrouped = ungrouped_number_in(cell)) return ungrouped;
  const std::optional<GroupedNumber> grouped = grouped_number_in(cell);
  return grouped ? ungrouped_number_in(grouped->plain) : std::nullopt;
}

}  // namespace warpline
