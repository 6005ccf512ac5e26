#pragma once

#include <deque>
#include <unordered_map>

#include "data/tar/member.h"
#include "warpline/error.h"

struct archive;

namespace warpline {

/// Goes through the members of one tar. In a file it reads only the headers, and each member's content is a
/// stretch of that file, for any thread to read. From a pipe it takes the content too.
class TarScanner {
 public:
  /// What passes `spool_bytes` of a member in a pipe waits in a temporary file. Throws InputError.
  TarScanner(const Input& input, std::size_t spool_bytes);
  TarScanner(const TarScanner&) = delete;
  TarScanner& operator=(const TarScanner&) = delete;

  struct Found {
    Member member;
    /// The member is bad, but the archive can be read on.
    std::optional<InputError> error;
  };
  /// Gives nothing at the end. Throws InputError for a damaged archive.
  std::optional<Found> next();
  bool is_pipe() const { return is_pipe_; }
  const InputFile& file() const { return file_; }

 private:
  std::int64_t supply(const void** block) noexcept;
  InputFile take_content(std::string_view name, std::uint64_t size);
  [[noreturn]] void fail_to_read() const;

  std::string path_;
  InputFile file_;
  bool is_pipe_;
  std::size_t spool_bytes_;
  /// How much of `file_` libarchive has been given or has skipped.
  std::uint64_t offset_ = 0;
  Bytes block_;
  /// A failure in a callback, through which nothing may be thrown.
  std::optional<InputError> read_error_;
  std::string last_name_;
  /// Hard links find the offset and size of an earlier member here, by the hash of its name.
  std::unordered_map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> places_;
  /// Few archives have links, so places go into the map only when one comes.
  std::deque<decltype(places_)::value_type> unindexed_;
  std::shared_ptr<archive> archive_;
};

}  // namespace warpline
