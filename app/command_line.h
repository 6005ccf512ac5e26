#pragma once

#include <CLI/CLI.hpp>
#include <vector>

#include "app/command.h"

namespace warpline::app {

/// The whole program's parser, from which the man page and the completion are made too.
class CommandLine {
 public:
  CommandLine();

  /// Returns the exit code. Throws UsageError, and what the command throws.
  static int run(int argc, char** argv);

  const CLI::App& parser() const { return parser_; }

 private:
  explicit CommandLine(const CommandFilter& is_needed);
  int run(std::vector<std::string> words);

  CLI::App parser_;
  std::vector<Command> commands_;
};

}  // namespace warpline::app
