#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace warpline::app {

/// A subcommand that has been added to the parser. `run` returns the exit code.
struct Command {
  CLI::App* parser;
  std::function<int()> run;
};

Command add_resize_command(CLI::App& program);
Command add_dct_command(CLI::App& program);
Command add_idct_command(CLI::App& program);
Command add_info_command(CLI::App& program);

}  // namespace warpline::app
