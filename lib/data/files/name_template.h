#pragma once

#include <string>
#include <string_view>

namespace warpline {

/// The value of `--name`: text with `{stem}`, `{name}` and `{size}`.
class NameTemplate {
 public:
  /// Throws UsageError for an unknown field, or for a name that could leave the output folder.
  explicit NameTemplate(std::string text);

  std::string expand(std::string_view file_name, std::string_view size_label) const;

 private:
  std::string text_;
};

}  // namespace warpline
