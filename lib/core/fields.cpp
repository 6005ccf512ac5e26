#include "core/fields.h"

#include <algorithm>

#include "core/error.h"

namespace warpline {

std::string with_options_spelled(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return format_message(escaped, {});
}

std::string help_of(const OptionField& field) {
  std::string shown = field.is_required ? "" : field.value;
  if (!shown.empty() && !field.default_note.empty() && !field.default_note.starts_with(':')) shown += ", ";
  shown += field.default_note;
  return with_options_spelled(shown.empty() ? field.help : fmt::format("{} ({})", field.help, shown));
}

bool bears_on(const OptionField& field, std::span<const Format> formats) {
  return field.formats.empty() || std::ranges::find_first_of(formats, field.formats) != formats.end();
}

OptionFields fields_without(OptionFields fields, const OptionFields& others) {
  std::erase_if(fields, [&](const OptionField& field) {
    return std::ranges::find(others, field.name, &OptionField::name) != others.end();
  });
  return fields;
}

void Arguments::add(const OptionField& field, std::string text) {
  auto found = std::ranges::find(given_, field.name, &Given::name);
  if (found == given_.end()) found = given_.insert(found, {field.name, field.group, {}});
  found->texts.push_back(std::move(text));
}

const std::vector<std::string>& Arguments::texts_of(std::string_view name) const {
  static const std::vector<std::string> kNone;
  const auto found = std::ranges::find(given_, name, &Given::name);
  return found == given_.end() ? kNone : found->texts;
}

void Arguments::refuse_group(std::string_view group, std::string_view why) const {
  const auto found = std::ranges::find(given_, group, &Given::group);
  if (found != given_.end()) refuse("{} {}", spell_option(found->name), with_options_spelled(why));
}

}  // namespace warpline
