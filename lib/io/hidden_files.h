#pragma once

#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>

// The names `.warpline-OWNER.*.tmp`, which a file has before it gets its own. An owner has no dot.

namespace warpline {

/// Returns a new path in `folder`, which is unique even among machines that share that folder.
std::string hidden_name(const std::string& folder, std::string_view owner);

/// Removes what `owner`'s killed processes left in `folder`. None of them may be alive.
void remove_hidden_files(const std::string& folder, std::string_view owner);

/// The hidden files of one run, so that the process can end cleanly while threads are still at work.
/// Thread-safe.
class HiddenFiles {
 public:
  /// Must be held while a hidden file is made and while outputs get their names. After `abandon` it never
  /// returns.
  std::shared_lock<std::shared_mutex> permit() { return std::shared_lock(gate_); }
  void add(const std::string& path);
  void forget(const std::string& path);

  /// Waits for the holders of a permit, and removes all the files. The process must then end.
  void abandon();

 private:
  std::shared_mutex gate_;
  std::mutex mutex_;
  std::set<std::string> paths_;
};

}  // namespace warpline
