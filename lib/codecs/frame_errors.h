#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>

#include "warpline/error.h"

namespace warpline {

/// Returns what `work` does. If that fails, the cause starts with the "frame" or the "page" and its number.
template <typename Work>
auto naming_frame(std::string_view noun, std::int64_t number, Work work) try {
  return work();
} catch (const InputError& error) {
  throw InputError(error.code(), fmt::format("{} {}: {}", noun, number, error.what()));
}

}  // namespace warpline
