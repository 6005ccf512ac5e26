#include "engine/delivery.h"

#include "core/error.h"
#include "core/layout.h"

namespace warpline {
namespace {

std::string describe_page(const Layout& batch) {
  return fmt::format("{} {}", name_of(batch.type),
                     to_string(Shape(batch.shape.begin() + 1, batch.shape.end())));
}

}  // namespace

void Delivery::hand_over(const Parcel& parcel) {
  for (const auto& [key, json] : parcel.transforms) {
    const auto [first, is_new] = transforms_.try_emplace(key, json);
    if (is_new) sink_.describe_transform({outputs_.output(input_, key), json});
    if (first->second != json) {
      fail(ErrorCode::mismatch,
           "page {} has another depth or shape than page 0, so no one inverse would suit both; put {{n}} in "
           "`name` for a file each",
           parcel.page);
    }
  }
  for (const OutputKey& key : parcel.omitted) sink_.omit(outputs_.output(input_, key));
  for (const Chunk& chunk : parcel.chunks) {
    OutputStream& stream = stream_for(chunk, parcel.page);
    if (chunk.sequence != nullptr) chunk.sequence->write(chunk.bytes.view(), stream);
    const Buffer rest = chunk.sequence != nullptr ? Buffer() : chunk.bytes;
    if (chunk.on_device) {
      stream.end_on_device(*chunk.on_device);
    } else if (chunk.is_last) {
      stream.end(rest);
    } else if (rest.size() > 0) {
      stream.append(rest.view());
    }
  }
}

OutputStream& Delivery::stream_for(const Chunk& chunk, std::int64_t page) {
  const auto found = unfinished_.find(chunk.key);
  if (found == unfinished_.end()) {
    OutputStream& stream =
        sink_.open(outputs_.output(input_, chunk.key), chunk.array ? &*chunk.array : nullptr);
    if (!chunk.is_last) unfinished_.emplace(chunk.key, Unfinished{&stream, chunk.array});
    return stream;
  }
  const std::optional<Layout>& first = found->second.array;
  if (first && chunk.array && (first->type != chunk.array->type || first->shape != chunk.array->shape)) {
    fail(ErrorCode::mismatch,
         "page {} gives {} and page 0 gives {}, so they make no batch; put {{n}} in `name` for a file each, "
         "or take one with `frames` first",
         page, describe_page(*chunk.array), describe_page(*first));
  }
  return *found->second.stream;
}

}  // namespace warpline
