#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/buffer.h"
#include "io/descriptor.h"
#include "io/hidden_files.h"
#include "io/input_file.h"
#include "io/stamp.h"

namespace warpline {

/// Throws InputError with `write_failed`.
void create_folders(const std::string& folder);

/// Which older file a new one may take the name of.
enum class Replacing {
  nothing,
  /// Only a file that `OlderFile::is_own` accepts is replaced.
  own,
  /// Any file is replaced, since the caller knows it to be warpline's own by other means.
  known_own,
  any,
};

struct WriteRules {
  Replacing replacing = Replacing::own;
  /// It goes into the file's hidden name, as hidden_files.h says.
  std::string_view owner = "";
  /// It is null for a file that is no part of a run.
  HiddenFiles* hidden = nullptr;
  /// The file is synced to disk even if it replaces nothing of the user's.
  bool is_durable = false;
  /// The file has a hidden name even where the file system could do without. Only tests set this.
  bool is_named = false;

  /// Whether these rules let `older` go. Nothing need be there.
  bool allow_replacing(OlderFile& older) const;
};

/// A stamped file that appears under its name whole, or not at all. Until then it has no name where the file
/// system allows (O_TMPFILE), so that even `kill -9` leaves nothing; elsewhere it has a hidden one. Missing
/// folders are created. Throws InputError with `write_failed` or `exists`.
class AtomicFile {
 public:
  using Group = std::span<AtomicFile* const>;

  enum class Fate {
    created,
    replaced,
    /// The older file holds the same bytes, and is left as it is.
    unchanged,
  };

  /// A place in the file, which any thread may fill while others append. The file must outlive it.
  class Reservation {
   public:
    void fill() const;

   private:
    friend AtomicFile;
    const AtomicFile* file_ = nullptr;
    Buffer bytes_;
    std::uint64_t offset_ = 0;
    /// That part of the file as memory, if it is mapped.
    Buffer mapped_;
  };

  explicit AtomicFile(std::string path, const WriteRules& rules = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Discards the file unless it was committed.
  ~AtomicFile();

  const std::string& path() const { return path_; }
  /// This is known once the file is committed.
  Fate fate() const { return fate_; }

  void append(ByteView bytes);
  /// As `append`, but leaves the copying to the reservation, which must be filled before the commit.
  Reservation reserve(Buffer bytes);
  /// Tells whether the file lies in tmpfs, where reservations are filled side by side.
  bool is_in_memory();
  /// Drops all from `size` on.
  void truncate(std::uint64_t size);
  /// Replaces up to Stamper::kHeadBytes of the first bytes. Nothing may be appended afterwards.
  void rewrite_start(ByteView bytes);
  /// Fails now if the commit is sure to: an older file that may not be replaced differs from what has been
  /// written after `offset`.
  void check_can_commit(std::uint64_t offset) const;

  /// What has been written so far.
  InputFile content() const;
  /// Closes the complete file under a hidden name, so that any number of them can wait for their commit.
  void set_aside();

  void commit();
  /// None of the files gets its name unless all are complete and all the names may be taken. With
  /// `is_index`, the last file describes the others, and no kill leaves it beside other versions of them.
  static void commit_together(Group files, bool is_index = false);

 private:
  static void publish(Group files);

  bool open();
  void move_end();
  Buffer map(std::uint64_t offset, std::size_t size);
  void take_hidden_name(std::string name);
  void drop_hidden_name();
  std::shared_lock<std::shared_mutex> permit() const;
  void finish_writing();
  void claim_name();
  bool link_as(const std::string& name) const;
  bool try_to_create();
  void link_hidden();
  void replace();
  [[noreturn]] void fail_with_errno() const;

  std::string path_;
  std::string folder_;
  WriteRules rules_;
  std::string hidden_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  /// This is unset after `truncate`, and the content is then read back for its stamp.
  std::optional<Stamper> stamper_{std::in_place};
  Digest stamp_;
  bool is_finished_ = false;
  /// It is unset until it is asked for.
  std::optional<bool> is_in_memory_;
  /// The latest stretch to be mapped.
  Buffer window_;
  std::uint64_t window_start_ = 0;
  Fate fate_ = Fate::created;
};

}  // namespace warpline
