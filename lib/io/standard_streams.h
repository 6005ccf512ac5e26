#pragma once

#include <optional>

#include "io/input_file.h"

// Standard input and output as bytes. These functions throw InputError.
namespace warpline {

/// Waits for some bytes, and returns how many came; 0 at the end.
std::size_t read_standard_input(std::span<std::uint8_t> destination);
/// What is left of standard input, if it is a regular file.
std::optional<InputFile> standard_input_as_file();
void write_standard_output(ByteView bytes);

}  // namespace warpline
