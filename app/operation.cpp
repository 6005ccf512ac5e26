#include "app/operation.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "app/batch_flags.h"
#include "app/command.h"

namespace warpline::app {

std::vector<Operation> add_operations(CLI::App& parent) {
  std::vector<Operation> operations = {add_resize(parent), add_dct(parent), add_idct(parent),
                                       add_polar(parent), add_homography(parent)};
  std::ranges::move(add_tensor(parent), std::back_inserter(operations));
  return operations;
}

std::vector<Command> add_operation_commands(CLI::App& program) {
  std::vector<Command> commands;
  for (const Operation& operation : add_operations(program)) {
    const auto request = std::make_shared<BatchRequest>();
    add_batch_flags(*operation.parser, *request, !operation.prints);
    commands.push_back({operation.parser, [read = operation.read, request] {
                          return run_request(*request, {read(request->options)});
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

Color fill_color(const BatchOptions& batch) {
  Color color = batch.background;
  if (batch.channels != Channels::keep && batch.channels != Channels::rgba) color.alpha = 255;
  return color;
}

}  // namespace warpline::app
