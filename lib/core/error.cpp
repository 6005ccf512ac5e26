#include "core/error.h"

#include <array>
#include <cerrno>
#include <new>
#include <system_error>

namespace warpline {
namespace {

std::string out_of_memory() {
  return message("out of memory; try fewer `threads` or a lower `memory`");
}

}  // namespace

std::string_view name_of(ErrorCode code) {
  constexpr std::array kNames = {"unreadable", "damaged",    "unsupported",  "too_large",
                                 "mismatch",   "unreliable", "write_failed", "exists"};
  return kNames.at(static_cast<std::size_t>(code));
}

std::string errno_text() {
  return std::generic_category().message(errno);
}

InputError current_input_error() {
  try {
    throw;
  } catch (const InputError& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::too_large, out_of_memory()};
  } catch (const std::exception& error) {
    return {ErrorCode::unsupported, fmt::format("internal error: {}", error.what())};
  }
}

bool is_out_of_memory(const InputError& error) {
  return std::string_view(error.what()).ends_with(out_of_memory());
}

}  // namespace warpline
