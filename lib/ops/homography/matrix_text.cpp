#include "ops/homography/matrix_text.h"

#include <algorithm>

#include "core/text.h"

namespace warpline {

std::optional<Homography> parse_matrix(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return std::string_view("\t\r,;[]()").find(c) != std::string_view::npos; }, ' ');
  std::vector<double> numbers;
  for (const std::string_view line : split(text, '\n')) {
    for (const std::string_view word : split(line.substr(0, line.find('#')), ' ')) {
      if (word.empty()) continue;
      const auto number = parse_number<double>(word.substr(word.starts_with('+') ? 1 : 0));
      if (!number) return std::nullopt;
      numbers.push_back(*number);
    }
  }
  Homography matrix{};
  if (numbers.size() != matrix.size()) return std::nullopt;
  std::ranges::copy(numbers, matrix.begin());
  return matrix;
}

}  // namespace warpline
