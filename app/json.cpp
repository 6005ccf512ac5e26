#include "app/json.h"

#include <array>
#include <charconv>
#include <cmath>
#include "core/escape.h"

namespace warpline::app {
namespace {

void append(std::string& text, const Json& value) {
  if (!value.is_structured()) {
    text += value.is_string() ? json_string(value.get_ref<const std::string&>()) : value.dump();
    return;
  }
  text += value.is_object() ? '{' : '[';
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (member != value.begin()) text += ", ";
    if (value.is_object()) text += json_string(member.key()) + ": ";
    append(text, *member);
  }
  text += value.is_object() ? '}' : ']';
}

}  // namespace

std::string json_number(double value) {
  if (!std::isfinite(value)) return "null";
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string json_line(const Json& value) {
  std::string text;
  append(text, value);
  return text + '\n';
}

}  // namespace warpline::app
