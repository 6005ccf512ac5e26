#include "app/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <vector>

#include "core/message.h"

namespace warpline::app {
namespace {

CLI::Option* add_field(CLI::App& command, const OptionField& field, Arguments& arguments) {
  const std::string help = help_of(field);
  const auto take = [&field, &arguments](const std::string& text) { arguments.add(field, text); };
  if (field.is_positional) return add_paths(command, field.syntax, take, help);
  std::string names = spell_option(field.name);
  // Messages use an option's short flag, where it has one.
  if (!names.starts_with("--")) names += ",--" + field.name;
  if (field.type == FieldType::flag)
    return command.add_flag_callback(
        names, [take] { take(""); }, help);
  return (field.is_repeatable ? add_values : add_value)(command, names, take, help)->type_name(field.syntax);
}

}  // namespace

void add_fields(CLI::App& command, const OptionFields& fields, Arguments& arguments) {
  for (const OptionField& field : fields) {
    CLI::Option* option =
        add_field(command, field, arguments)->group(field.group)->required(field.is_required);
    if (!field.needs.empty()) option->needs(command.get_option(spell_option(field.needs)));
    for (const std::string& other : field.excludes) option->excludes(command.get_option(spell_option(other)));
  }
}

CLI::Option* add_value(CLI::App& command, const std::string& name, const TextTaker& take,
                       const std::string& help) {
  return command.add_option_function<std::string>(name, take, help);
}

CLI::Option* add_values(CLI::App& command, const std::string& name, const TextTaker& take,
                        const std::string& help) {
  const auto take_all = [take](const std::vector<std::string>& texts) { std::ranges::for_each(texts, take); };
  // With extra arguments allowed, the option would swallow an input that follows it.
  return command.add_option_function<std::vector<std::string>>(name, take_all, help)->allow_extra_args(false);
}

CLI::Option* add_paths(CLI::App& command, const std::string& name, const TextTaker& take,
                       const std::string& help) {
  // An ordinary list would end at "--". This one is never full, and is content with what it gets.
  constexpr int kUnbounded = CLI::detail::expected_max_vector_size;
  return add_values(command, name, take, help)
      ->type_name("")
      ->take_all()
      ->expected(kUnbounded, kUnbounded)
      ->allow_extra_args(false);
}

}  // namespace warpline::app
