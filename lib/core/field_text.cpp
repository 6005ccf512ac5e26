#include "core/field_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace warpline {

void FieldText::expected(std::string_view what) const {
  refuse("{} {}: expected {}", spell_option(name), text, what);
}

std::size_t FieldText::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, lower_case(text));
  if (found == choices.end()) expected(fmt::format("one of {}", fmt::join(choices, "|")));
  return found - choices.begin();
}

std::int64_t FieldText::integer(IntegerLimits limits) const {
  const auto value = parse_number<std::int64_t>(text);
  if (!value || *value < limits.least || *value > limits.most) {
    // A bound that only guards against overflow would just puzzle someone who is below the other.
    const bool is_open = value && *value < limits.least && limits.most > INT32_MAX;
    expected(fmt::format("a whole number from {}{}", limits.least,
                         is_open ? "" : fmt::format(" to {}", limits.most)));
  }
  return *value;
}

double FieldText::real() const {
  const double value = parse_number<double>(text).value_or(NAN);
  if (!std::isfinite(value)) expected("a number, as in 120.5");
  return value;
}

std::vector<int> FieldText::axes() const {
  std::vector<int> numbers;
  for (const std::string_view word : split(text, ',')) {
    const auto axis = parse_number<int>(word);
    if (!axis) expected("numbers from 0, or from -1 at the end, as in 0,1");
    numbers.push_back(*axis);
  }
  return numbers;
}

Size FieldText::size() const {
  const std::string folded = lower_case(text);
  const std::vector<std::string_view> sides = split(folded, 'x');
  const Size value{parse_number<std::int64_t>(sides.front()).value_or(0),
                   parse_number<std::int64_t>(sides.back()).value_or(0)};
  if (sides.size() != 2 || value.width < 1 || value.height < 1)
    expected("WIDTHxHEIGHT, each from 1, as in 64x64");
  return value;
}

Point FieldText::point() const {
  const std::vector<std::string_view> parts = split(text, ',');
  const Point value{parse_number<double>(parts.front()).value_or(NAN),
                    parse_number<double>(parts.back()).value_or(NAN)};
  if (parts.size() != 2 || !std::isfinite(value.x) || !std::isfinite(value.y))
    expected("X,Y, as in 320,239.5");
  return value;
}

std::string value_text(double value) {
  return fmt::format("{}", value);
}

std::string value_text(Point point) {
  return fmt::format("{},{}", point.x, point.y);
}

std::string value_text(Size size) {
  return size.width == 0 && size.height == 0 ? "" : fmt::format("{}x{}", size.width, size.height);
}

std::string value_text(const Color& color) {
  if (color == kDefaultBackground) return "";
  if (color.level) return value_text(*color.level);
  return fmt::format("{},{},{},{}", color.red, color.green, color.blue, color.alpha);
}

std::string value_text(const std::vector<double>& values) {
  return fmt::format("{}", fmt::join(values, ","));
}

}  // namespace warpline
