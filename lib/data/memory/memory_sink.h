#pragma once

#include <map>

#include "data/writer.h"

namespace warpline {

/// Keeps the results of one sample: an array as it is, and a file as an array of its bytes. It drops the
/// sample's other outputs.
class MemorySink : public Sink {
 public:
  void describe_transform(TransformEntry /*entry*/) override {}
  OutputStream& open(Output output, const Layout* array) override;
  void commit(Receipt& /*receipt*/) override {}

  /// Returns the results in the order of their keys.
  std::vector<Payload> take_results();

 private:
  class Stream final : public OutputStream {
   public:
    explicit Stream(const Layout* array) : layout_(array != nullptr ? std::optional(*array) : std::nullopt) {}

    void append(ByteView bytes) override { start_.insert(start_.end(), bytes.begin(), bytes.end()); }
    void rewrite_start(ByteView bytes) override { std::ranges::copy(bytes, start_.begin()); }
    void end(const Buffer& bytes) override;
    void end_on_device(const Payload& array) override { result = array; }

    Payload result;

   private:
    std::optional<Layout> layout_;
    /// These are the bytes before the end.
    Bytes start_;
  };

  std::map<OutputKey, Stream> streams_;
};

}  // namespace warpline
