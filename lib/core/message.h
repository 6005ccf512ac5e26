#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

// Text for users. The library names an option by its field, as in `max_pixels`, and the front end that is
// linked decides how that is spelled.
namespace warpline {

/// Defined by the front end: the command line gives a flag, and the shared library gives the field's name.
std::string spell_option(std::string_view name);

std::string format_message(fmt::string_view text, fmt::format_args arguments);

/// As `fmt::format`, but each name between backquotes in `text` is an option, and is spelled as one. The
/// arguments are left as they are, since they may be the user's own words.
template <typename... Args>
std::string message(fmt::format_string<Args...> text, Args&&... args) {
  return format_message(text, fmt::make_format_args(args...));
}

}  // namespace warpline
