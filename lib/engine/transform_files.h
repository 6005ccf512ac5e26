#pragma once

#include <mutex>

#include "engine/chain.h"
#include "io/atomic_file.h"

// Which NAME.transform.json a run reads and writes.

namespace warpline {

enum class TransformFile {
  never,
  /// The input's depth or shape decides.
  possible,
  certain,
};

TransformFile transform_file_written_by(const Chain& chain);

/// Those that lie beside an input, and beside the angles of `--with`, if the chain has a use for them.
std::vector<std::string> transform_files_read(const Chain& chain, const Input& input);

/// What they tell. Throws InputError.
std::optional<TransformNote> transform_behind(const Chain& chain, const Input& input);

/// Held from reading the file at `path`, if any, until it is replaced: two inputs may each have an entry in
/// it.
std::unique_lock<std::mutex> lock_transform_file(const std::string& path);

/// For outputs that need no transform file: whether one from an earlier run lies at `path`, and is to be
/// removed. Fails with `exists` if it would mislead the inverse, and the rules do not let it go.
bool is_stale_transform_file(const std::string& path, Format format, const WriteRules& rules);

/// Throws InputError.
void remove_stale_transform_file(const std::string& path);

}  // namespace warpline
