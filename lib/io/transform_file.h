#pragma once

#include <string>
#include <string_view>

#include "core/annotations.h"

// NAME.transform.json, whose keys docs/dct.md lists.

namespace warpline {

inline constexpr std::string_view kTransformSuffix = ".transform.json";

std::string transform_json(const TransformNote& note);

/// Throws InputError, naming `path`.
TransformNote read_transform_file(const std::string& path);

/// The transform file that lies beside a transform's result, if there is one. The planes NAME.magnitude.npy
/// and NAME.angle.npy share that of NAME.
std::optional<std::string> transform_file_beside(std::string_view result);

}  // namespace warpline
