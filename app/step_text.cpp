#include "app/step_text.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "app/batch_flags.h"
#include "app/mistakes.h"
#include "app/operation.h"
#include "core/error.h"
#include "engine/read_step.h"

namespace warpline::app {
namespace {

/// Splits at blanks as a shell does: quotes group, and outside single quotes a backslash escapes.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && std::string_view(" \t\r\n").find(letter) != std::string_view::npos) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (letter == quote || (quote == 0 && (letter == '\'' || letter == '"'))) {
      quote = quote == 0 ? letter : '\0';
    } else {
      const bool escapes = letter == '\\' && at + 1 < text.size() &&
                           (quote == 0 || (quote == '"' && (text[at + 1] == '"' || text[at + 1] == '\\')));
      words.back() += text[escapes ? ++at : at];
    }
  }
  if (quote != 0) refuse("a quote is not closed");
  return words;
}

bool is_batch_flag(const std::string& name) {
  CLI::App parser;
  Arguments arguments;
  BatchRequest request;
  parser.set_help_flag();
  add_batch_flags(parser, arguments, request);
  return parser.get_option_no_throw(name) != nullptr;
}

/// Lists the commands under `parser`, as in "resize, dct or tensor".
std::string any_command_of(const CLI::App& parser) {
  const std::vector<const CLI::App*> commands = parser.get_subcommands({});
  std::string names;
  for (const CLI::App* command : commands)
    names.append(names.empty() ? "" : command == commands.back() ? " or " : ", ").append(command->get_name());
  return names;
}

}  // namespace

StepOptions parse_step(std::string_view text, const BatchOptions& batch) {
  CLI::App parser("", "warpline");
  parser.set_help_flag();
  parser.require_subcommand(0, 1);
  const std::vector<Operation> operations = add_operations(parser, true);
  const std::vector<std::string> words = split_words(text);
  bool is_parsed = true;
  try {
    parser.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError&) {
    is_parsed = false;
  }
  check_operation_is_named(parser);
  const auto chosen =
      std::ranges::find_if(operations, [](const Operation& operation) { return operation.parser->parsed(); });
  if (chosen == operations.end() || words.front() != parser.get_subcommands().front()->get_name())
    refuse("a step begins with {}", any_command_of(parser));
  if (is_parsed) return read_step(*chosen->command, *chosen->arguments, batch);
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (name.starts_with('-') && is_batch_flag(name))
      refuse("{} is an option of every command, so it goes on run, outside the quotes", name);
  }
  check_for_mistakes(parser, words);
  refuse("{}; see '{} --help'", explain_parse_failure(parser), chosen_command(parser));
}

}  // namespace warpline::app
