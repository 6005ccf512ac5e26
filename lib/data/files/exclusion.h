#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <string>

#include "core/paths.h"

namespace warpline {

/// Whether a pattern of `BatchOptions::exclude` matches the name or the whole of a relative path. A pattern
/// that ends in a slash is for folders alone, and one that starts with "./" for paths alone.
inline bool is_excluded(std::span<const std::string> patterns, std::string_view relative, bool is_folder) {
  const auto matches = [](const std::string& pattern, std::string_view text) {
    return ::fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
  };
  return std::ranges::any_of(patterns, [&](std::string pattern) {
    if (is_folder && pattern.ends_with('/')) pattern.pop_back();
    if (pattern.starts_with("./")) return matches(pattern.substr(2), relative);
    return matches(pattern, relative) || matches(pattern, file_name_of(relative));
  });
}

/// The same for a file, which is also left out with any folder on its path.
inline bool is_excluded_with_folders(std::span<const std::string> patterns, std::string_view relative) {
  for (std::size_t slash = relative.find('/'); slash != std::string_view::npos;
       slash = relative.find('/', slash + 1)) {
    if (is_excluded(patterns, relative.substr(0, slash), true)) return true;
  }
  return is_excluded(patterns, relative, false);
}

}  // namespace warpline
