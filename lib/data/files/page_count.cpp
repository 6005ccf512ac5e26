#include "data/files/page_count.h"

#include "codecs/source.h"
#include "core/thread_pool.h"

namespace warpline {
namespace {

std::uint32_t pages_in(const Input& input, Frames frames) try {
  const Source::Loaded loaded = Source(input.open()).load(heap());
  return static_cast<std::uint32_t>(std::min<std::int64_t>(page_count(*loaded.decoder, frames), UINT32_MAX));
} catch (const std::exception&) {
  return 1;
}

}  // namespace

std::int64_t page_count(const Decoder& decoder, Frames frames) {
  const Layout& layout = decoder.header().layout;
  if (!layout.is_image) return is_batch(layout) && is_picture(layout) ? pictures_of(layout).count : 1;
  if (frames == Frames::first) return 1;
  const Sequence sequence = decoder.sequence();
  sequence.require_all_frames();
  return sequence.count;
}

void count_pages(std::vector<Input>& inputs, Frames frames, int threads) {
  parallel_for(std::ssize(inputs), threads, [&](std::int64_t first, std::int64_t end) {
    for (Input& input : std::span(inputs).subspan(first, end - first)) {
      if (input.error == 0 && !input.is_archive) input.pages = pages_in(input, frames);
    }
  });
}

}  // namespace warpline
