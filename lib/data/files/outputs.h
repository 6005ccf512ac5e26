#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/files/discovery.h"
#include "data/files/name_template.h"
#include "data/files/transform_files.h"
#include "warpline/batch.h"

namespace warpline {

inline constexpr std::string_view kPreviewSuffix = ".preview.png";

/// Where each input's results go, and in what format. That depends on paths and options alone.
class Outputs {
 public:
  /// Throws UsageError for options that contradict each other.
  Outputs(const BatchOptions& options, const Chain& chain);

  /// Whether `-o` names one file, or none, and not a folder.
  bool is_single_file() const { return is_single_file_; }
  /// What every output's path starts with: empty, or a folder with its slash.
  std::string folder() const;
  Format format_of(const Input& input) const;
  bool has_preview() const { return step_.has_preview; }
  /// One for each label and tag, then the preview, and then the record. None if there is no `-o`. A stack's
  /// are the same for every input: one for each tag, and then the index.
  std::vector<std::string> paths_of(const Input& input) const;
  /// Where NAME.transform.json goes, if it is needed; empty if this run never writes one.
  std::string transform_path_of(const Input& input) const;
  /// `paths_of`, and then that path if the need for it is at least `likelihood`.
  std::vector<std::string> paths_with_transform(const Input& input, TransformFile likelihood) const;
  /// Whether that file is an array that this stack, or a shard of it, wrote before. With no index beside it,
  /// a file of the stack's own name is taken for the user's.
  bool is_earlier_stack(std::string_view path) const;
  /// Which of the last step's labels that one of the paths is for.
  std::size_t label_of(std::size_t output) const;

 private:
  /// One for each label, before any tag.
  std::vector<std::string> plain_paths_of(const Input& input) const;

  std::string output_;
  StepTraits step_;
  TransformFile transform_file_;
  bool is_stack_;
  /// The stack's file name, without a shard or the extension.
  std::string stack_stem_;
  bool is_single_file_;
  std::optional<Format> format_;
  NameTemplate name_;
};

}  // namespace warpline
