#pragma once

#include <optional>

#include "codecs/codec.h"
#include "graph/step.h"

// The options that say how results are stored.

namespace warpline {

/// Throws UsageError for one that is out of range, contradicts another, or has no use. `format` is unset
/// where it depends on the input.
void check_format_options(const BatchOptions& options, std::optional<Format> format,
                          const StepTraits& last_step);

/// One of `--dtype`, `--mean`, `--std` and `--layout` that was given.
std::optional<std::string> given_array_option(const ArrayOptions& options);

/// Those that apply to `format`, for an input that was stored so, without its profile and metadata.
EncodeOptions encode_options(const BatchOptions& options, Format format, const Storage& input = {});

/// The float type that pictures become in `.npy`, if any.
std::optional<ElementType> float_type(const ArrayOptions& options);

/// The bits of a sample that the options ask for.
std::optional<int> depth_asked(const BatchOptions& options, Format format);

}  // namespace warpline
