#pragma once

#include <memory>

#include "engine/sink.h"
#include "io/atomic_file.h"

namespace warpline {

/// A file for each result, which all get their names once all are written.
class FileSink final : public Sink {
 public:
  /// `paths` is Outputs::paths_of. With an `owner`, that of `--resume`, the receipt has digests.
  FileSink(std::vector<std::string> paths, bool overwrite, std::string_view owner)
      : paths_(std::move(paths)), overwrite_(overwrite), owner_(owner) {}

  void begin(Contents contents) override;
  void append(std::size_t result, ByteView bytes) override;
  void commit(Receipt& receipt) override;

 private:
  struct File {
    std::string path;
    std::unique_ptr<AtomicFile> file;
    std::optional<Digester> digester;
  };

  std::vector<std::string> paths_;
  bool overwrite_;
  std::string_view owner_;
  std::vector<File> files_;
  std::vector<std::string> stale_paths_;
  std::string printed_record_;
};

}  // namespace warpline
