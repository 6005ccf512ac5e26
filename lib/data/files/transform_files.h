#pragma once

#include <mutex>

#include "data/sink.h"
#include "planning/chain.h"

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

/// What committing one result does to the transform file beside it. While it lives no other thread changes
/// that file, since two inputs may each have an entry in it.
class TransformUpdate {
 public:
  /// `path` is empty if the run never writes one, and `entry` unset if the result needs none. Fails with
  /// `exists` if an older entry would mislead the inverse, and the rules do not let its file go.
  TransformUpdate(std::string path, Format format, const std::optional<std::string>& entry,
                  const RulesFor& rules);

  /// What is to be committed with the result; nothing if no entry is left.
  const std::optional<std::string>& text() const { return text_; }
  /// After that commit: removes the file if its last entry has gone. Throws InputError.
  void finish() const;

 private:
  std::string path_;
  std::unique_lock<std::mutex> lock_;
  std::optional<std::string> text_;
  bool is_stale_ = false;
};

}  // namespace warpline
