#pragma once

#include <optional>

#include "codecs/codec.h"
#include "graph/step.h"

// The options that say how results are stored.

namespace warpline {

/// Throws UsageError for an option that is out of range, contradicts another, or has no use in `format` or in
/// any of `options.more_formats`. `format` is unset where it depends on the input.
void check_format_options(const BatchOptions& options, std::optional<Format> format,
                          const StepTraits& last_step);

/// Spells the name of one array option that was given, or returns nothing if none was.
std::optional<std::string> given_array_option(const ArrayOptions& options);

/// Returns the options that apply to `format`, for an input that was stored as `input` says. The profile and
/// the metadata are left empty.
EncodeOptions encode_options(const BatchOptions& options, Format format, const Storage& input = {});

/// Returns the float type that pictures become in `.npy`, if any.
std::optional<ElementType> float_type(const ArrayOptions& options);

/// Returns the bits of a sample that the options ask for.
std::optional<int> depth_asked(const BatchOptions& options, Format format);

}  // namespace warpline
