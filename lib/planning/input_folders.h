#pragma once

#include <set>
#include <string>

#include "core/paths.h"
#include "warpline/batch.h"

namespace warpline {

/// Returns the folders that the inputs' relative paths start from.
inline std::set<std::string> input_folders(const BatchOptions& options) {
  std::set<std::string> folders;
  for (const std::string& path : options.inputs) {
    const auto status = status_of(path);
    folders.insert(status && status->is_folder ? as_folder(path) : std::string(folder_of(path)));
  }
  if (options.files_from) folders.insert(options.root ? as_folder(*options.root) : "");
  return folders;
}

}  // namespace warpline
