#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/manual/manual.h"
#include "core/text.h"

namespace warpline::app {
namespace {

/// Returns the values that an option's type lists literally, as "auto" in "WxH|auto". Any other may be a
/// path.
std::vector<std::string> choices_of(const CLI::Option& option) {
  std::vector<std::string> choices;
  const std::string type = option.get_type_name();
  for (const std::string_view value : split(type, '|')) {
    if (value != type && value == lower_case(value)) choices.emplace_back(value);
  }
  return choices;
}

std::string case_of(const NamedCommand& command) {
  std::vector<std::string> names;
  for (const CLI::App* under : command.parser->get_subcommands({})) names.push_back(under->get_name());
  std::vector<std::string> flags;
  std::string values;
  for (const CLI::Option* option : command.parser->get_options()) {
    // An option in no group is hidden from the help.
    if (option->get_group().empty()) continue;
    std::ranges::copy(flags_of(*option), std::back_inserter(flags));
    if (const std::vector<std::string> choices = choices_of(*option); !choices.empty())
      values += fmt::format("        {}) words='{}' ;;\n", option->get_name(), fmt::join(choices, " "));
  }
  return fmt::format("    '{}'*)\n      flags='{}' words='{}'\n{}      ;;\n", command.name,
                     fmt::join(flags, " "), fmt::join(names, " "),
                     values.empty() ? "" : "      case $3 in\n" + values + "      esac\n");
}

}  // namespace

std::string bash_completion(const CommandList& commands) {
  std::string script =
      "# bash completion for warpline\n_warpline() {\n  local flags words\n"
      "  case \"warpline ${COMP_WORDS[*]:1:COMP_CWORD-1}\" in\n";
  // The first pattern that fits wins, so the longer names come first.
  for (auto command = commands.rbegin(); command != commands.rend(); ++command) script += case_of(*command);
  return script + R"(  esac
  [[ $2 != -* ]] || words=$flags
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _warpline warpline
)";
}

}  // namespace warpline::app
