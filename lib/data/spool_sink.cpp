#include "data/spool_sink.h"

#include <algorithm>

#include "codecs/npy/npy.h"
#include "core/byte_order.h"
#include "data/files/transform_file.h"

namespace warpline {

OutputStream& SpoolSink::open(Output output, const Layout* array) {
  Stream& stream = *streams_.emplace_back(std::make_unique<Stream>(*this, std::move(output)));
  if (array != nullptr) stream.append(as_bytes(npy_preamble(*array)));
  return stream;
}

void SpoolSink::Stream::end(const Buffer& bytes) {
  if (spool_.size() == 0) return sink_.keep(std::move(output_), InputFile(bytes));
  spool_.append(bytes.view());
  sink_.keep(std::move(output_), std::exchange(spool_, Spool(0)).content());
}

void SpoolSink::keep(Output output, InputFile content) {
  bytes_kept_ += content.size();
  if (output.key.page > 0 && bytes_kept_ > memory_limit_) {
    const std::uint64_t start = overflow_.size();
    content.read_blocks([this](ByteView block) { overflow_.append(block); });
    content = overflow_.content().part(start, content.size());
  }
  files_.push_back({std::move(output), std::move(content)});
}

void SpoolSink::commit(Receipt& receipt) {
  for (const std::span<const TransformEntry> entries : by_transform_file(transforms_)) {
    if (const std::optional<std::string> text = transform_file_text(entries, false))
      files_.push_back({entries.front().file, InputFile(Buffer(copy_of(as_bytes(*text))))});
  }
  std::ranges::sort(files_, {}, [](const File& file) {
    const OutputKey& key = file.output.key;
    return std::tuple(key.page, key.role != OutputKey::Role::transform, key);
  });
  for (const File& file : files_) receipt.written.emplace_back(file.output).bytes = file.content.size();
}

}  // namespace warpline
