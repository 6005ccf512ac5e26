#include "io/hidden_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <random>

#include "core/paths.h"

namespace warpline {
namespace {

std::string hidden_prefix(std::string_view owner) {
  return fmt::format(".warpline-{}.", owner);
}

}  // namespace

std::string hidden_name(const std::string& folder, std::string_view owner) {
  static const std::uint64_t random_bits = std::uint64_t{std::random_device()()} << 32U;
  static std::atomic<std::uint64_t> counter = 0;
  // A child of `fork` inherits both of those, so the process's number is asked for each time.
  const std::uint64_t process_tag = random_bits | static_cast<unsigned>(::getpid());
  return fmt::format("{}{}{:x}-{:x}.tmp", folder, hidden_prefix(owner), process_tag, counter++);
}

void remove_hidden_files(const std::string& folder, std::string_view owner) {
  const std::string prefix = hidden_prefix(owner);
  list_folder(folder, [&](std::string_view name, unsigned char /*type*/) {
    if (name.starts_with(prefix) && name.ends_with(".tmp")) ::unlink(as_folder(folder).append(name).c_str());
  });
}

void HiddenFiles::add(const std::string& path) {
  const std::lock_guard lock(mutex_);
  paths_.insert(path);
}

void HiddenFiles::forget(const std::string& path) {
  const std::lock_guard lock(mutex_);
  paths_.erase(path);
}

void HiddenFiles::abandon() {
  gate_.lock();
  const std::lock_guard lock(mutex_);
  for (const std::string& path : paths_) ::unlink(path.c_str());
}

}  // namespace warpline
