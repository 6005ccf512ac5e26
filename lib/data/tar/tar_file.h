#pragma once

#include <deque>
#include <future>

#include "data/writer.h"

namespace warpline {

/// A tar that is being written, to a file that gets its name on `commit` or to standard
/// output. It is for one thread at a time, and its calls throw InputError.
class TarFile {
 public:
  /// The path "-" is standard output.
  TarFile(std::string path, const WriteRules& rules);
  TarFile(const TarFile&) = delete;
  TarFile& operator=(const TarFile&) = delete;
  ~TarFile();

  std::uint64_t size() const { return size_; }
  /// Adds a member, whose `header` is from tar_header.h.
  void add(ByteView header, const InputFile& content);
  /// Takes back the members between those two values of `size`. False if they have gone into a pipe.
  bool remove(std::uint64_t start, std::uint64_t end);
  /// Lets the reader of a pipe have all that has been added.
  void flush_pipe();
  void commit(Sink::Receipt& receipt, bool wants_digest);

 private:
  void append(ByteView bytes);
  void append_zeros(std::size_t count);
  void flush();
  /// Waits until at most that many writes are under way. Returns the memory of one that has ended, if any
  /// has.
  Bytes wait(std::size_t most_left = 0);
  std::unique_ptr<AtomicFile> without_removed();

  std::string path_;
  WriteRules rules_;
  /// This is null if the archive goes to standard output.
  std::unique_ptr<AtomicFile> file_;
  std::uint64_t size_ = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> removed_;
  /// One block is filled while other threads write the earlier ones.
  Bytes filling_;
  std::deque<std::future<Bytes>> writes_;
};

}  // namespace warpline
