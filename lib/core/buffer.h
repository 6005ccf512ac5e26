#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "warpline/array.h"

namespace warpline {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

template <typename T>
ByteView bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const std::uint8_t*>(items.data()), items.size_bytes()};
}

/// Host memory with shared ownership: copies refer to the same bytes, and the last one frees them.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<std::uint8_t> data, std::size_t size) : data_(std::move(data)), size_(size) {}
  explicit Buffer(Bytes bytes);

  /// Refers to memory that the caller keeps alive, and that no holder of the buffer writes to.
  static Buffer borrow(const void* data, std::size_t size);

  std::uint8_t* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  ByteView view() const { return {data(), size_}; }
  /// It keeps the whole alive.
  Buffer part(std::size_t offset, std::size_t size) const { return {{data_, data() + offset}, size}; }

  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data());
  }

 private:
  std::shared_ptr<std::uint8_t> data_;
  std::size_t size_ = 0;
};

/// A thread-safe source of uninitialised buffers, aligned for any element type. It outlives them.
class Allocator {
 public:
  virtual ~Allocator() = default;
  /// Throws std::bad_alloc.
  virtual Buffer allocate(std::size_t bytes) = 0;
};

/// Allocates with `new`.
Allocator& heap();

struct JpegCoding;

/// What passes between stages: an array's elements, or the bytes of a file that holds them.
struct Payload {
  Layout layout;
  Buffer data;
  bool encoded = false;
  /// Set on a plain JPEG. One that goes to a device is a whole file. One that comes from it is the bits of
  /// the scan alone, without headers or stuffed bytes.
  std::shared_ptr<const JpegCoding> jpeg = nullptr;
};

constexpr std::size_t kMiB = std::size_t{1} << 20U;

template <typename T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace warpline
