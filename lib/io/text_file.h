#pragma once

#include <string>

#include "core/buffer.h"

namespace warpline {

/// Returns a file's text without its byte order mark, converted to UTF-8 if the mark says UTF-16. Throws
/// InputError.
std::string text_of(ByteView file);

}  // namespace warpline
