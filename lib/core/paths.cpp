#include "core/paths.h"

#include <dirent.h>

#include <cerrno>
#include <filesystem>
#include <memory>

namespace warpline {
namespace {

/// Returns where `spelled` leads from `real`, or will once its folders are created. It follows one part at a
/// time, since "new/../link" goes through a link although it does not exist yet; and so may a link's target.
std::filesystem::path resolve(std::filesystem::path real, const std::filesystem::path& spelled,
                              int& links_left) {
  if (spelled.is_absolute()) real = "/";
  for (const std::filesystem::path& part : spelled.relative_path()) {
    if (part.empty() || part == ".") continue;
    real = part == ".." ? real.parent_path() : real / part;
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(real, not_a_link);
    if (!not_a_link && links_left-- > 0) real = resolve(real.parent_path(), target, links_left);
  }
  return real;
}

}  // namespace

int list_folder(const std::string& folder, const std::function<void(std::string_view, unsigned char)>& take) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  if (!stream) return errno;
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
    if (entry == nullptr) return errno;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") take(name, entry->d_type);
  }
}

std::string tidied_folder(const std::string& folder) {
  std::error_code ignored;
  return as_folder((std::filesystem::current_path(ignored) / folder).lexically_normal());
}

std::string real_path_of(const std::string& path) {
  int links_left = 40;  // Linux's limit; beyond it, writing fails.
  std::error_code ignored;
  return resolve(std::filesystem::current_path(ignored), path, links_left).string();
}

}  // namespace warpline
