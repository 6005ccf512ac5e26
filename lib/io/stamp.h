#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "core/digest.h"
#include "io/descriptor.h"

// warpline knows its own files by a stamp: a digest of their content in an extended attribute. So a file that
// was changed in place is the user's, whatever its times say.

namespace warpline {

/// Computes the stamp of the bytes that it is given in a row.
class Stamper {
 public:
  /// The first this many bytes are hashed last, so that a header can be filled in at the end.
  static constexpr std::size_t kHeadBytes = 4096;

  void add(ByteView bytes);
  /// Replaces the first bytes, of which there may be up to `kHeadBytes`.
  void rewrite_start(ByteView bytes);
  Digest stamp() const;

 private:
  Bytes head_;
  Digester tail_;
};

/// The stamp of what an open file holds now, or nothing if it cannot be read.
std::optional<Digest> stamp_of_content(const Descriptor& file);

/// Does nothing on a disk that cannot hold extended attributes.
void put_stamp(const Descriptor& file, Digest stamp);

/// Whatever has the name of an output now. Its content is read at most once, and only if a question needs it.
class OlderFile {
 public:
  explicit OlderFile(std::string path);

  bool exists() const { return exists_; }
  bool is_regular() const { return exists_ && S_ISREG(status_.st_mode); }
  bool is_link() const { return exists_ && S_ISLNK(status_.st_mode); }
  /// Whether it is an empty file, or one that warpline wrote and that has not changed since.
  bool is_own();
  bool has_stamp() const;
  /// Whether it is a file of that size and stamp, or a link to one.
  bool holds(std::uint64_t size, Digest stamp);
  /// Makes a regular file that `holds` that stamp warpline's own, where the disk allows.
  void adopt(Digest stamp) const;
  /// Gives `file` the mode and the access control list of this, and its owner and group where that is
  /// permitted. False, with `errno` set, if the mode cannot be set on a disk that has modes.
  bool pass_rights_to(const Descriptor& file) const;

  /// Fails the input with `exists`.
  [[noreturn]] void refuse() const;

 private:
  const std::optional<Digest>& content();

  std::string path_;
  struct stat status_ {};
  bool exists_;
  bool is_read_ = false;
  std::optional<Digest> content_;
};

}  // namespace warpline
