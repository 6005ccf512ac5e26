#pragma once

#include <memory>

#include "codecs/formats.h"
#include "data/sink.h"
#include "io/atomic_file.h"

namespace warpline {

/// A file for each result, which all get their names once all are written.
class FileSink final : public Sink {
 public:
  /// `paths` and `transform_path` are those of Outputs. `rules` must outlive this.
  FileSink(std::vector<std::string> paths, std::string transform_path, Format format, const RulesFor& rules,
           bool wants_digests)
      : paths_(std::move(paths)),
        transform_path_(std::move(transform_path)),
        format_(format),
        rules_(rules),
        wants_digests_(wants_digests) {}

  void begin(Contents contents) override;
  void append(std::size_t result, ByteView bytes) override;
  void commit(Receipt& receipt) override;

 private:
  void open(const std::string& path);

  std::vector<std::string> paths_;
  std::string transform_path_;
  Format format_;
  std::optional<std::string> transform_;
  const RulesFor& rules_;
  bool wants_digests_;
  std::vector<std::unique_ptr<AtomicFile>> files_;
  std::vector<Digester> digesters_;
  std::vector<std::string> stale_paths_;
  std::string printed_record_;
};

}  // namespace warpline
