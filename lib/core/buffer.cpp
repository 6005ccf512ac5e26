#include "core/buffer.h"

#include <sys/mman.h>

namespace warpline {
namespace {

/// From this size on, glibc maps each block afresh, and every page of it has to be faulted in.
constexpr std::size_t kAlwaysMapped = 32 * kMiB;

/// This is only a hint, so ordinary pages do too.
void ask_for_huge_pages(void* data, std::size_t bytes) {
  if (std::align(kHugePage, kHugePage, data, bytes) != nullptr)
    ::madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

Buffer::Buffer(Bytes bytes) : size_(bytes.size()) {
  const auto owner = std::make_shared<Bytes>(std::move(bytes));
  data_ = {owner, owner->data()};
}

Buffer Buffer::borrow(const void* data, std::size_t size) {
  auto* bytes = static_cast<std::uint8_t*>(const_cast<void*>(data));
  return {std::shared_ptr<std::uint8_t>(std::shared_ptr<void>(), bytes), size};
}

Allocator& heap() {
  class Heap final : public Allocator {
    Buffer allocate(std::size_t bytes) override {
      auto* const block = new std::uint8_t[bytes];
      if (bytes >= kAlwaysMapped) ask_for_huge_pages(block, bytes);
      return {{block, [](const std::uint8_t* data) { delete[] data; }}, bytes};
    }
  };
  static Heap instance;
  return instance;
}

}  // namespace warpline
