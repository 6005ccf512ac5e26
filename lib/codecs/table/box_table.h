#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/listed_box.h"

namespace warpline {

/// The boxes of many files, from a text table as docs/crop.md describes it.
class BoxTable {
 public:
  /// The keys are paths relative to the input folder, as `plain_path` gives them.
  using Files = std::map<std::string, std::vector<ListedBox>, std::less<>>;

  /// Throws InputError for a table that cannot be understood. A bad box is kept, to fail its own file.
  /// `folders` are absolute and end in a slash. A path within one of them becomes relative to it.
  BoxTable(std::string_view text, std::span<const std::string> folders);

  /// Returns the spelling that all ways to write a path share, those of Windows too.
  static std::string plain_path(std::string_view path);

  /// Tells whether a row of that name is a comment, unless there is such a file.
  static bool may_be_comment(std::string_view name) { return name.starts_with('#') || name.starts_with('%'); }

  const Files& files() const { return files_; }
  /// They are in the table's order.
  std::span<const ListedBox> boxes_of(std::string_view path) const;

 private:
  Files files_;
};

}  // namespace warpline
