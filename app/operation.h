#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ops/steps.h"

namespace CLI {
class App;
}

namespace warpline::app {

/// A subcommand that is one step, with that step's own flags. It is a command once it has the batch's flags
/// too, and without them it reads a `--step`.
struct Operation {
  CLI::App* parser;
  const StepCommand* command;
  /// The parser fills this, so the operation must be kept until it has run.
  std::shared_ptr<Arguments> arguments;
};

/// Adds a subcommand for each of `step_commands`, or for each that may be a step of `run`.
std::vector<Operation> add_operations(CLI::App& parent, bool only_steps);

/// Returns the subcommands that `parser` has met, as in "warpline tensor slice".
std::string chosen_command(const CLI::App& parser);

/// Refuses a command such as `tensor` that was given none of its operations.
void check_operation_is_named(const CLI::App& parser);

}  // namespace warpline::app
