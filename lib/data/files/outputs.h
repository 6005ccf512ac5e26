#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/files/name_template.h"
#include "data/files/transform_files.h"
#include "data/input.h"
#include "data/output.h"

namespace warpline {

inline constexpr std::string_view kPreviewSuffix = ".preview.png";

/// Where each input's results go, and in what format. That depends on names and options alone.
class Outputs {
 public:
  /// What the run's output is.
  enum class Target {
    folder,
    /// One input's file, or no file for a fit that is printed.
    file,
    stack,
    /// One archive for all results.
    archive,
    standard_output,
    /// There is no output but the report.
    report,
    /// The caller takes each result in memory.
    memory,
  };

  /// Throws UsageError for options that contradict each other.
  Outputs(const BatchOptions& options, const Chain& chain);
  /// The same for the target `memory`, whose results have the one `format`, or else are arrays.
  static Outputs in_memory(const BatchOptions& options, const Chain& chain);

  Target target() const { return target_; }
  const NameTemplate& name() const { return name_; }
  /// What every file's path starts with: empty, or a folder with its slash.
  std::string folder() const;
  std::span<const Format> formats_of(const Input& input) const;
  /// Whether each page or frame has outputs of its own.
  bool splits_pages() const { return splits_pages_; }
  bool may_write_transform() const { return transform_file_ != TransformFile::never; }
  /// Throws UsageError unless the target holds the results of one input that is no archive.
  void check_holds_one_input() const;

  /// A file; or a member, if the input's results go into an archive.
  Output output(const Input& input, OutputKey key) const;
  /// All of those, with the transform files if the need for them is at least `likelihood`.
  std::vector<Output> outputs_of(const Input& input, std::optional<TransformFile> likelihood) const;
  /// Returns the file that one more box would give the input, or nothing if outputs are not named by boxes.
  std::string next_part_of(const Input& input) const;
  /// The archive that the input's results go into, which is "-" for standard output; or nothing.
  std::string archive_of(const Input& input) const;
  /// The files on disk that its results go into. Those of a stack, and one archive for all, are the same for
  /// every input.
  std::vector<std::string> files_of(const Input& input, std::optional<TransformFile> likelihood = {}) const;

  /// Whether that file is an array that this stack, or a shard of it, wrote before. With no index beside it,
  /// a file of the stack's own name is taken for the user's.
  bool is_earlier_stack(std::string_view path) const;

 private:
  Outputs(const BatchOptions& options, const Chain& chain, Target target);

  /// The path without a tag or an extension.
  std::string stem_for(const Input& input, OutputKey key) const;
  std::string_view extension_for(const Input& input, Format format) const;

  std::string output_;
  StepTraits step_;
  TransformFile transform_file_;
  Target target_;
  /// The stack's file name, without a shard or the extension.
  std::string stack_stem_;
  /// This is empty where each input's extension decides its format.
  std::vector<Format> formats_;
  NameTemplate name_;
  bool splits_pages_;
};

}  // namespace warpline
