#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

// These functions treat paths as literal bytes. std::filesystem::path costs too much memory and time for a
// million of them.

namespace warpline {

/// Returns the path up to and including its last slash, or nothing if it has none.
inline std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

inline std::string_view file_name_of(std::string_view path) {
  return path.substr(folder_of(path).size());
}

/// Returns the file name without its last extension. A leading dot starts no extension.
inline std::string_view stem_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  const std::size_t dot = name.rfind('.');
  return dot == 0 ? name : name.substr(0, dot);
}

/// Returns the last extension, without its dot.
inline std::string_view extension_of(std::string_view path) {
  const std::string_view suffix = file_name_of(path).substr(stem_of(path).size());
  return suffix.substr(suffix.empty() ? 0 : 1);
}

inline std::string as_folder(std::string path) {
  if (!path.ends_with('/')) path += '/';
  return path;
}

/// Returns a folder's absolute path and a slash, with "." and ".." taken out and links left as they are.
std::string tidied_folder(const std::string& folder);

/// Returns an absolute path with no link in it, for a file or folder that need not exist yet.
std::string real_path_of(const std::string& path);

/// Calls `take` with each name in a folder, but "." and "..", and its `d_type`. Returns 0, or the `errno`
/// that cut the listing short.
int list_folder(const std::string& folder,
                const std::function<void(std::string_view name, unsigned char type)>& take);

/// Identifies the file that a path leads to, through any links.
struct FileId {
  dev_t device;
  ino_t inode;

  auto operator<=>(const FileId&) const = default;
};

struct FileStatus {
  FileId id;
  bool is_folder;
  bool is_regular;
  std::uint64_t size;
};

inline std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStatus{{status.st_dev, status.st_ino},
                    S_ISDIR(status.st_mode),
                    S_ISREG(status.st_mode),
                    static_cast<std::uint64_t>(status.st_size)};
}

/// Tells whether anything has this name, even a dangling link.
inline bool is_taken(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0;
}

}  // namespace warpline
