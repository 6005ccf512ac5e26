#pragma once

#include <string>
#include <string_view>

#include "codecs/formats.h"
#include "core/annotations.h"
#include "data/input.h"
#include "data/output.h"

// NAME.transform.json, whose keys docs/dct.md lists. NAME.npy and NAME.tiff may lie side by side, so it has
// an entry for each format.

namespace warpline {

inline constexpr std::string_view kTransformSuffix = ".transform.json";

/// An entry of the file, as JSON.
std::string transform_json(const TransformNote& note);

/// The entry for the result of that format, if there is one. Throws InputError, naming the file.
std::optional<TransformNote> read_transform_file(const Input& file, Format format);
/// The text of one file with these entries; nothing if it then has none. If it `keeps_older` entries, those
/// are read from the file on disk, unless that cannot be read.
std::optional<std::string> transform_file_text(std::span<const TransformEntry> changes, bool keeps_older);
/// Sorts the entries, and returns those of each file.
std::vector<std::span<const TransformEntry>> by_transform_file(std::vector<TransformEntry>& entries);
/// The names that the transform file of a result may have, the likeliest first. The planes NAME.magnitude.npy
/// and NAME.angle.npy share that of NAME.
std::vector<std::string> transform_names_for(std::string_view result);

}  // namespace warpline
