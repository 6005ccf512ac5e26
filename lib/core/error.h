#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "core/message.h"
#include "warpline/error.h"

namespace warpline {

/// Fails the input in hand. The cause is a `message` that reads well after "FILE: ".
template <typename... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> cause, Args&&... args) {
  throw InputError(code, message(cause, std::forward<Args>(args)...));
}

/// Refuses the whole call.
template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  throw UsageError(message(cause, std::forward<Args>(args)...));
}

/// Returns the system's words for the current `errno`.
std::string errno_text();

/// Returns the exception that is being handled, as the failure of one input.
InputError current_input_error();

/// Tells whether the error was a failed allocation, which other inputs may have caused.
bool is_out_of_memory(const InputError& error);

}  // namespace warpline
