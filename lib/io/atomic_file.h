#pragma once

#include <string>

#include "core/buffer.h"
#include "io/descriptor.h"

namespace warpline {

/// Throws InputError with `write_failed`.
void create_folders(const std::string& folder);

/// Removes what `owner`'s killed processes left in `folder`. None of them may be alive.
void remove_temporary_files(const std::string& folder, std::string_view owner);

/// A file that appears under its name whole, or not at all. Until `commit` it has no name where the file
/// system allows (O_TMPFILE), so that even `kill -9` leaves nothing; elsewhere it has a hidden one.
/// Missing folders are created. Throws InputError with `write_failed`.
class AtomicFile {
 public:
  enum class Staging { unnamed_if_possible, named };
  enum class Commit { created, replaced, refused };

  /// `owner`, which has no dot, goes into a hidden name.
  explicit AtomicFile(std::string path, std::string_view owner = "",
                      Staging staging = Staging::unnamed_if_possible);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Discards the file unless it was committed.
  ~AtomicFile();

  void append(ByteView bytes);
  /// Drops all from `size` on.
  void truncate(std::uint64_t size);
  /// Replaces the first bytes. Nothing may be appended afterwards.
  void rewrite_start(ByteView bytes);
  /// Whether something has the name already. Throws if that is not a file or a link, which cannot be
  /// replaced.
  bool would_replace() const;
  /// `refused` if something has the name already and `overwrite` is false.
  Commit commit(bool overwrite = true);

 private:
  bool open(Staging staging);
  bool link_as(const std::string& name) const;
  [[noreturn]] void fail_with_errno() const;

  std::string path_;
  std::string folder_;
  std::string owner_;
  std::string temporary_;
  Descriptor file_;
};

}  // namespace warpline
