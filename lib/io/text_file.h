#pragma once

#include <string>

#include "core/buffer.h"

namespace warpline {

/// A file's text without its byte order mark, and converted to UTF-8 if that says UTF-16. Throws InputError.
std::string text_of(ByteView file);

}  // namespace warpline
