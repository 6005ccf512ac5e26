#include "data/files/file_sink.h"

#include <algorithm>

#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "core/message.h"
#include "core/paths.h"
#include "data/files/transform_files.h"
#include "data/text_stream.h"

namespace warpline {
namespace {

class FileStream final : public OutputStream {
 public:
  FileStream(Output named, const WriteRules& rules, bool wants_digest, bool closes_early)
      : output(std::move(named)), file(output.path, rules), closes_early_(closes_early) {
    if (wants_digest) digester_.emplace();
  }

  void append(ByteView bytes) override {
    file.append(bytes);
    output.bytes += bytes.size();
    if (digester_) digester_->add(bytes);
  }
  void rewrite_start(ByteView bytes) override {
    file.rewrite_start(bytes);
    if (digester_) digest = file.content().digest();
    digester_.reset();
  }
  void end(const Buffer& bytes) override {
    append(bytes.view());
    if (digester_) digest = digester_->digest();
    if (closes_early_) file.set_aside();
  }

  Output output;
  AtomicFile file;
  std::optional<Digest> digest;

 private:
  std::optional<Digester> digester_;
  bool closes_early_;
};

class FileSink final : public Sink {
 public:
  FileSink(const RulesFor& rules, bool wants_digests) : rules_(rules), wants_digests_(wants_digests) {}

  void describe_transform(TransformEntry entry) override { transforms_.push_back(std::move(entry)); }

  OutputStream& open(Output output, const Layout* array) override {
    if (output.path.empty()) return printed_;
    // A process may have few files open, and an input may have thousands of pages.
    const bool closes_early = output.key.page > 0;
    const WriteRules rules = rules_(output.path);
    FileStream& stream = *streams_.emplace_back(
        std::make_unique<FileStream>(std::move(output), rules, wants_digests_, closes_early));
    if (array != nullptr) stream.append(as_bytes(npy_preamble(*array)));
    return stream;
  }

  void omit(const Output& output) override {
    if (is_taken(output.path)) stale_paths_.push_back(output.path);
  }

  void commit(Receipt& receipt) override {
    receipt.record = std::move(printed_.text);
    try {
      const TransformUpdate update(std::move(transforms_), rules_);
      for (const TransformUpdate::File& file : update.files())
        open(file.output, nullptr).end(Buffer::borrow(file.text.data(), file.text.size()));
      std::ranges::sort(streams_, {}, [](const auto& stream) { return stream->output.key; });
      std::vector<AtomicFile*> files(streams_.size());
      std::ranges::transform(streams_, files.begin(), [](const auto& stream) { return &stream->file; });
      AtomicFile::commit_together(files);
      update.finish();
    } catch (const InputError& error) {
      // Where nothing may be replaced the input is skipped, as if the file had been there from the start.
      if (error.code() == ErrorCode::exists &&
          rules_(streams_.front()->file.path()).replacing == Replacing::nothing)
        return;
      throw;
    }
    for (const std::string& path : stale_paths_)
      receipt.warnings.push_back(message("{} is left from an earlier run", path));
    for (const auto& stream : streams_) {
      receipt.written.push_back(std::move(stream->output));
      if (stream->digest) receipt.digests.push_back(*stream->digest);
      if (stream->file.fate() == AtomicFile::Fate::replaced) ++receipt.replaced;
    }
  }

 private:
  const RulesFor& rules_;
  bool wants_digests_;
  std::vector<std::unique_ptr<FileStream>> streams_;
  std::vector<TransformEntry> transforms_;
  std::vector<std::string> stale_paths_;
  TextStream printed_;
};

}  // namespace

std::unique_ptr<Sink> make_file_sink(const RulesFor& rules, bool wants_digests) {
  return std::make_unique<FileSink>(rules, wants_digests);
}

}  // namespace warpline
