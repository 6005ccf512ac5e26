#pragma once

#include <functional>
#include <vector>

namespace CLI {
class App;
}

namespace warpline::app {

/// A subcommand that has been added to the parser. `run` returns the exit code.
struct Command {
  CLI::App* parser;
  std::function<int()> run;
};

/// Adds a command for each operation.
std::vector<Command> add_operation_commands(CLI::App& program);
Command add_run_command(CLI::App& program);
Command add_info_command(CLI::App& program);

}  // namespace warpline::app
