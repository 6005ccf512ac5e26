#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace warpline::app {

/// Takes over the process's signals, runs one call of the command line, and returns its exit code.
int run_program(int argc, char** argv);

/// Spells an option as the command line does.
inline std::string flag_of(std::string_view name) {
  if (name == "output") return "-o";
  std::string flag = std::string("--").append(name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace warpline::app
