#pragma once

#include <string>
#include <string_view>

#include "codecs/formats.h"
#include "core/annotations.h"

// NAME.transform.json, whose keys docs/dct.md lists. NAME.npy and NAME.tiff may lie side by side, so it has
// an entry for each format.

namespace warpline {

inline constexpr std::string_view kTransformSuffix = ".transform.json";

/// An entry of the file, as JSON.
std::string transform_json(const TransformNote& note);

/// The entry for the result of that format, if there is one. Throws InputError, naming `path`.
std::optional<TransformNote> read_transform_file(const std::string& path, Format format);

/// The text of the file at `path` once `entry` is its entry for `format`; nothing if it then has no entries.
/// A file that cannot be read has none to keep.
std::optional<std::string> updated_transform_file(const std::string& path, Format format,
                                                  const std::optional<std::string>& entry);

/// The transform file that lies beside a transform's result, if there is one. The planes NAME.magnitude.npy
/// and NAME.angle.npy share that of NAME.
std::optional<std::string> transform_file_beside(std::string_view result);

}  // namespace warpline
