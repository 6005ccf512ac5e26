#pragma once

#include "data/writer.h"
#include "io/spool.h"

namespace warpline {

/// Holds the outputs of one sample, for a writer that takes them when the sample has finished.
class SpoolSink final : public Sink {
 public:
  struct File {
    Output output;
    InputFile content;
  };

  /// What passes `memory_limit` waits in temporary files.
  explicit SpoolSink(std::size_t memory_limit) : memory_limit_(memory_limit) {}

  void describe_transform(TransformEntry entry) override { transforms_.push_back(std::move(entry)); }
  OutputStream& open(Output output, const Layout* array) override;
  void commit(Receipt& receipt) override;
  /// After `commit`, this gives the transform files and then the others. So a reader of a stream meets each
  /// transform file before the results that need it.
  std::vector<File> take_files() { return std::move(files_); }

 private:
  class Stream final : public OutputStream {
   public:
    Stream(SpoolSink& sink, Output output)
        : sink_(sink), output_(std::move(output)), spool_(sink.memory_limit_) {}
    void append(ByteView bytes) override { spool_.append(bytes); }
    void rewrite_start(ByteView bytes) override { spool_.rewrite_start(bytes); }
    void end(const Buffer& bytes) override;

   private:
    SpoolSink& sink_;
    Output output_;
    Spool spool_;
  };

  void keep(Output output, InputFile content);

  std::size_t memory_limit_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<TransformEntry> transforms_;
  std::vector<File> files_;
  std::uint64_t bytes_kept_ = 0;
  /// Thousands of pages share this one file.
  Spool overflow_{0};
};

}  // namespace warpline
