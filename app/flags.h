#pragma once

#include <functional>
#include <string>

#include "core/fields.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace warpline::app {

using TextTaker = std::function<void(const std::string&)>;

/// Adds a flag for each of `fields`. What the user gives goes to `arguments`. Both must outlive the parser.
void add_fields(CLI::App& command, const OptionFields& fields, Arguments& arguments);

// These are for the options of the program itself, which are in no table.

/// Adds an option whose one value goes to `take`.
CLI::Option* add_value(CLI::App& command, const std::string& name, const TextTaker& take,
                       const std::string& help);

/// Adds an option that may be repeated, with one value each time.
CLI::Option* add_values(CLI::App& command, const std::string& name, const TextTaker& take,
                        const std::string& help);

/// Takes all positional arguments, as literal paths.
CLI::Option* add_paths(CLI::App& command, const std::string& name, const TextTaker& take,
                       const std::string& help);

}  // namespace warpline::app
