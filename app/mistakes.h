#pragma once

#include <span>
#include <string>

namespace CLI {
class App;
}

namespace warpline::app {

/// Refuses, with what to type, the mistakes that `parser` would take for something else or explain badly.
/// `words` are the arguments, from the command's name on.
void check_for_mistakes(const CLI::App& parser, std::span<const std::string> words);

/// Says in our own words why `parser` has just failed.
std::string explain_parse_failure(const CLI::App& parser);

}  // namespace warpline::app
