#pragma once

#include <mutex>

#include "data/writer.h"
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

/// Whether the chain has a use for the transform file of its input.
bool reads_transform_files(const Chain& chain);
/// The files that lie beside an input, and beside the angles of `--with`, if the chain has a use for them.
std::vector<std::string> transform_files_read(const Chain& chain, const Input& input);

/// Returns the transform that the input is the result of, as `transform_files_read` tell it. Throws
/// InputError.
std::optional<TransformNote> transform_behind(const Chain& chain, const Input& input);

/// What committing one sample does to the transform files beside its results. While it lives no other thread
/// changes those files, since two inputs may each have an entry in one.
class TransformUpdate {
 public:
  struct File {
    Output output;
    std::string text;
  };

  /// Fails with `exists` if an older entry would mislead the inverse, and the rules do not let its file go.
  TransformUpdate(std::vector<TransformEntry> entries, const RulesFor& rules);
  /// They are to be committed with the results.
  const std::vector<File>& files() const { return files_; }
  /// After that commit, this removes the files whose last entry has gone. Throws InputError.
  void finish() const;

 private:
  std::vector<std::unique_lock<std::mutex>> locks_;
  std::vector<File> files_;
  std::vector<std::string> stale_paths_;
};

}  // namespace warpline
