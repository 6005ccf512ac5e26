#pragma once

#include <string>
#include <string_view>

namespace warpline {

/// Returns a JSON string, with its quotes. Bytes that are not UTF-8 become Python's surrogate escapes.
std::string json_string(std::string_view bytes);

/// Returns text that is safe for a terminal: control codes and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view bytes);

}  // namespace warpline
