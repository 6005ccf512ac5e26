#pragma once

#include <functional>
#include <string>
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

/// Tells whether the command of that name needs its flags.
using CommandFilter = std::function<bool(const std::string& name)>;

/// Adds a subcommand for each operation, and returns those that `is_needed` chooses, which alone can run.
std::vector<Command> add_operation_commands(CLI::App& program, const CommandFilter& is_needed);
Command add_run_command(CLI::App& program);
Command add_info_command(CLI::App& program);

}  // namespace warpline::app
