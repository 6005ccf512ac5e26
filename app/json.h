#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace warpline::app {

using Json = nlohmann::ordered_json;

/// The `version` of every JSON record.
inline constexpr int kJsonVersion = 1;

/// Returns the shortest text that reads back as the same float, or "null" for one that is not finite.
std::string json_number(double value);

/// Returns one line, with its newline. Unlike `dump`, this takes strings that are not UTF-8.
std::string json_line(const Json& value);

}  // namespace warpline::app
