#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

// The man page and the completion are made from the parser when building, so that they cannot disagree with
// it.

namespace warpline::app {

struct NamedCommand {
  /// The name is written as it is typed, such as "warpline tensor slice".
  std::string name;
  const CLI::App* parser;
};

/// The program comes first, and each command before those under it.
using CommandList = std::vector<NamedCommand>;

std::string man_page(const CommandList& commands);
std::string bash_completion(const CommandList& commands);

/// Returns flags such as "-o" and "--output", or none for a positional argument.
inline std::vector<std::string> flags_of(const CLI::Option& option) {
  std::vector<std::string> flags;
  for (const std::string& name : option.get_snames()) flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

inline bool takes_value(const CLI::Option& option) {
  return option.get_items_expected_max() > 0;
}

}  // namespace warpline::app
