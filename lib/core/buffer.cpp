#include "core/buffer.h"

namespace warpline {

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
      return {{new std::uint8_t[bytes], [](const std::uint8_t* data) { delete[] data; }}, bytes};
    }
  };
  static Heap instance;
  return instance;
}

}  // namespace warpline
