#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/discovery.h"
#include "pipeline/name_template.h"
#include "warpline/batch.h"

namespace warpline {

/// Where each input's results go, and in what format. That depends on paths and options alone.
class Outputs {
 public:
  /// Throws UsageError for options that contradict each other. `labels` are those of the last step.
  Outputs(const BatchOptions& options, std::vector<std::string> labels);

  /// Whether `-o` names one file, not a folder.
  bool is_single_file() const { return is_single_file_; }
  Format format_of(const Input& input) const;
  /// One per label.
  std::vector<std::string> paths_of(const Input& input) const;

 private:
  std::string output_;
  std::vector<std::string> labels_;
  bool is_single_file_;
  std::optional<Format> format_;
  NameTemplate name_;
};

}  // namespace warpline
