#include "app/operation.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "app/batch_flags.h"
#include "app/command.h"
#include "app/flags.h"
#include "core/error.h"
#include "engine/read_step.h"

namespace warpline::app {
namespace {

/// `name` is the command's whole name, as in "tensor slice".
std::string footer_of(const std::string& name, const std::vector<std::string>& examples) {
  std::string footer = examples.size() > 1 ? "Examples:" : "Example:";
  for (const std::string& example : examples)
    footer += fmt::format("\n  warpline {} {}", name, with_options_spelled(example));
  return footer;
}

/// Returns the parser of `family` under `parent`, and adds it if it is new.
CLI::App& family_parser(CLI::App& parent, const CommandFamily& family) {
  for (CLI::App* known : parent.get_subcommands({})) {
    if (known->get_name() == family.name) return *known;
  }
  return *parent.add_subcommand(family.name, family.summary)
              ->footer(footer_of(family.name, {family.example}))
              ->require_subcommand(0, 1);
}

}  // namespace

std::vector<Operation> add_operations(CLI::App& parent, bool only_steps) {
  std::vector<Operation> operations;
  for (const StepCommand& command : step_commands()) {
    if (command.is_random || (only_steps && command.stands_alone())) continue;
    const bool is_alone = command.family.name.empty();
    CLI::App& above = is_alone ? parent : family_parser(parent, command.family);
    CLI::App* parser = above.add_subcommand(command.name, command.summary);
    parser->footer(
        footer_of(is_alone ? command.name : command.family.name + " " + command.name, command.examples));
    operations.push_back({parser, &command, std::make_shared<Arguments>()});
    add_fields(*parser, command.fields, *operations.back().arguments);
  }
  return operations;
}

std::vector<Command> add_operation_commands(CLI::App& program, const CommandFilter& is_needed) {
  std::vector<Command> commands;
  for (const Operation& operation : add_operations(program, false)) {
    if (!is_needed(operation.command->name)) continue;
    const auto request = std::make_shared<BatchRequest>();
    if (operation.command->only_reports) {
      add_report_only_flags(*operation.parser, *operation.arguments, *request);
    } else {
      add_batch_flags(*operation.parser, *operation.arguments, *request, !operation.command->can_print);
    }
    if (const std::string& note = operation.command->format_note; !note.empty())
      restate_default_format(*operation.parser, note);
    if (operation.command->combines) fit_help_to_combining(*operation.parser);
    commands.push_back({operation.parser, [operation, request] {
                          request->options = read_batch_options(*operation.arguments);
                          return run_request(*request, {read_step(*operation.command, *operation.arguments,
                                                                  request->options)});
                        }});
  }
  return commands;
}

std::string chosen_command(const CLI::App& parser) {
  const std::vector<CLI::App*> chosen = parser.get_subcommands();
  return parser.get_name() + (chosen.empty() ? "" : " " + chosen_command(*chosen.front()));
}

void check_operation_is_named(const CLI::App& parser) {
  for (const CLI::App* command : parser.get_subcommands()) {
    std::string names;
    for (const CLI::App* operation : command->get_subcommands({}))
      names += (names.empty() ? "" : ", ") + operation->get_name();
    if (!names.empty() && command->get_subcommands().empty())
      refuse("{} must be followed by one of {}", command->get_name(), names);
  }
}

}  // namespace warpline::app
