#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpline {

/// A pattern for the names of outputs: text with `{stem}`, `{name}`, `{size}` and `{n}`.
class NameTemplate {
 public:
  /// Throws UsageError for an unknown field, or for a name that could leave the output folder.
  explicit NameTemplate(std::string text);

  std::string expand(std::string_view file_name, std::string_view size_label, std::int64_t page) const;
  bool has(std::string_view field) const { return text_.find(field) != std::string::npos; }
  const std::string& text() const { return text_; }
  /// The template for a message to advise where inputs share a stem. It has `{name}`, and keeps all other
  /// fields.
  std::string with_whole_name() const;

 private:
  std::string text_;
};

}  // namespace warpline
