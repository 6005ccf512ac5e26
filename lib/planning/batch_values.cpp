#include "planning/batch_values.h"

#include <cmath>
#include <map>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace warpline {
namespace {

using ColorComponents = std::vector<std::uint8_t>;

/// Returns no components if `digits` is not a colour.
ColorComponents hexadecimal_components(std::string_view digits) {
  const std::size_t width = digits.size() <= 4 ? 1 : 2;
  if (digits.size() < 3 || digits.size() % width != 0 ||
      digits.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    return {};
  ColorComponents components;
  for (std::size_t at = 0; at < digits.size(); at += width) {
    components.push_back(std::stoi(std::string(digits.substr(at, width)), nullptr, 16) *
                         (width == 1 ? 17 : 1));
  }
  return components;
}

ColorComponents decimal_components(std::string_view list) {
  ColorComponents components;
  for (const std::string_view part : split(list, ',')) {
    const auto value = parse_number<std::uint8_t>(part);
    if (!value) return {};
    components.push_back(*value);
  }
  return components;
}

}  // namespace

Color read_color(const FieldText& given) {
  // These are CSS's values, which are Pillow's too.
  static const std::map<std::string_view, Color> names = {
      {"white", {255, 255, 255}}, {"black", {0, 0, 0}},        {"gray", {128, 128, 128}},
      {"grey", {128, 128, 128}},  {"silver", {192, 192, 192}}, {"red", {255, 0, 0}},
      {"green", {0, 128, 0}},     {"lime", {0, 255, 0}},       {"blue", {0, 0, 255}},
      {"yellow", {255, 255, 0}},  {"cyan", {0, 255, 255}},     {"magenta", {255, 0, 255}},
      {"orange", {255, 165, 0}},  {"navy", {0, 0, 128}},       {"purple", {128, 0, 128}},
      {"maroon", {128, 0, 0}},    {"olive", {128, 128, 0}},    {"teal", {0, 128, 128}},
      {"aqua", {0, 255, 255}},    {"fuchsia", {255, 0, 255}},  {"transparent", {0, 0, 0, 0}},
      {"none", {0, 0, 0, 0}}};
  std::string folded = lower_case(given.text);
  std::erase(folded, ' ');
  if (const auto named = names.find(folded); named != names.end()) return named->second;
  const bool has_hash = folded.starts_with('#');
  const bool is_hexadecimal =
      has_hash || ((folded.size() == 6 || folded.size() == 8) && !hexadecimal_components(folded).empty());
  if (const auto level = parse_number<double>(folded); level && !is_hexadecimal && !std::isinf(*level))
    return {.level = level};
  const ColorComponents parts =
      is_hexadecimal ? hexadecimal_components(std::string_view(folded).substr(has_hash ? 1 : 0))
                     : decimal_components(folded);
  if (parts.size() == 3) return {parts[0], parts[1], parts[2]};
  if (parts.size() == 4) return {parts[0], parts[1], parts[2], parts[3]};
  given.expected(
      "a colour such as white, black, transparent, '#ff8800' or 255,136,0, or a level such as 0, -9999 or "
      "nan");
}

double read_dpi(const FieldText& given) {
  if (lower_case(given.text) == "none") return 0;
  const double dpi = parse_number<double>(given.text).value_or(0);
  if (!(dpi > 0)) given.expected("a number such as 300, or none");
  return dpi;
}

std::uint64_t read_bytes(const FieldText& given) {
  const std::string folded = lower_case(given.text);
  const std::size_t unit_at = std::min(folded.find_first_not_of("0123456789."), folded.size());
  const auto number = parse_number<double>(std::string_view(folded).substr(0, unit_at));
  std::string_view unit = std::string_view(folded).substr(unit_at);
  const std::size_t prefix =
      unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit.front());
  const int power = prefix == std::string_view::npos ? 0 : static_cast<int>(prefix) + 1;
  if (power > 0) unit.remove_prefix(1);
  const double bytes = std::ldexp(number.value_or(0), 10 * power);
  if ((!unit.empty() && unit != "b" && (unit != "ib" || power == 0)) || bytes < 1 || bytes > 0x1p60) {
    given.expected("a size such as 512M or 4G");
  }
  return static_cast<std::uint64_t>(bytes);
}

DeviceChoice read_device(const FieldText& given) {
  if (given.text == "auto") return {DeviceChoice::Kind::automatic};
  if (given.text == "cpu") return {DeviceChoice::Kind::cpu};
  if (given.text == "cuda") return {DeviceChoice::Kind::cuda};
  const auto index = given.text.starts_with("cuda:") ? parse_number<int>(given.text.substr(5)) : std::nullopt;
  if (!index || *index < 0) given.expected("auto, cpu, cuda or cuda:N");
  return {DeviceChoice::Kind::cuda, *index};
}

std::string value_text(DeviceChoice device) {
  if (device.kind == DeviceChoice::Kind::cuda) return fmt::format("cuda:{}", device.index);
  return device.kind == DeviceChoice::Kind::cpu ? "cpu" : "auto";
}

std::vector<double> read_channel_values(const FieldText& given) {
  std::vector<double> values;
  for (std::string_view word : split(given.text, ',')) {
    word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
    if (!std::isfinite(values.emplace_back(parse_number<double>(word).value_or(NAN))))
      given.expected("one number, or one for each channel, as in 0.485,0.456,0.406");
  }
  return values;
}

Shard read_shard(const FieldText& given) {
  const std::vector<std::string_view> parts = split(given.text, '/');
  const auto index = parse_number<std::uint64_t>(parts.front());
  const auto count = parse_number<std::uint64_t>(parts.back());
  if (parts.size() != 2 || !index || !count || *index >= *count)
    given.expected("I/N with I from 0 and below N, as in 0/8 to 7/8");
  return {*index, *count};
}

}  // namespace warpline
