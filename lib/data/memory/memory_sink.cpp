#include "data/memory/memory_sink.h"

namespace warpline {

void MemorySink::Stream::end(const Buffer& bytes) {
  const bool is_whole = start_.empty();
  if (!is_whole) append(bytes.view());
  result.data = is_whole ? bytes : Buffer(std::move(start_));
  result.layout = layout_.value_or(Layout{ElementType::u8, {static_cast<std::int64_t>(result.data.size())}});
}

OutputStream& MemorySink::open(Output output, const Layout* array) {
  return streams_.try_emplace(output.key, array).first->second;
}

std::vector<Payload> MemorySink::take_results() {
  std::vector<Payload> results;
  for (auto& [key, stream] : streams_) {
    if (key.role == OutputKey::Role::result) results.push_back(std::move(stream.result));
  }
  return results;
}

}  // namespace warpline
