#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/atomic_file.h"

namespace warpline::app {

/// The target of `--report`, `--bench-json` or `--trace`. A file appears whole on `finish`; `-`, a pipe, a
/// device or an inherited descriptor (/dev/fd/N) is written through as the text comes.
class RecordFile {
 public:
  static bool is_stdout(const std::string& path) { return path == "-" || path == "/dev/stdout"; }
  /// The file that `path` leads to through any links, if it is one that would be created or written to.
  static std::optional<std::string> file_behind(const std::string& path);

  /// Throws UsageError if a record must not be written there: the name is an image's or an array's, or,
  /// unless it `may_overwrite`, a file of the user's has it. Writes nothing.
  static void check_name(const std::string& path, bool may_overwrite);

  /// The path must have passed `check_name`. Throws UsageError.
  explicit RecordFile(const std::string& path);

  /// A failure is kept for `finish`, so that it does not disturb the run.
  void write(std::string_view text) noexcept;
  /// Logs the failure and returns false, if there was one.
  bool finish();

 private:
  void flush();

  std::string path_;
  std::optional<AtomicFile> file_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{nullptr, std::fflush};
  std::string pending_;
  std::optional<std::string> failure_;
};

}  // namespace warpline::app
