#include "core/paths.h"

#include <filesystem>

namespace warpline {
namespace {

/// Where `spelled` leads from `real`, or will once its folders are created. One part at a time, since
/// "new/../link" goes through a link although it does not exist yet; and so may a link's target.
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

std::string real_path_of(const std::string& path) {
  int links_left = 40;  // Linux's limit; beyond it, writing fails.
  std::error_code ignored;
  return resolve(std::filesystem::current_path(ignored), path, links_left).string();
}

}  // namespace warpline
