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
  /// A part keeps the whole buffer alive.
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

/// Owns memory of a device, with the event after which its contents are ready. It may outlive the batch and
/// the run that made it, and any thread may use or drop it. The memory is freed in stream order, so dropping
/// it waits for nothing. A stream is the device's own handle, such as a `cudaStream_t`. The calls throw
/// DeviceError.
class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;

  /// The address is a multiple of 16, and the memory is usable up to the next multiple of 16 bytes.
  virtual void* data() const = 0;
  virtual std::size_t size() const = 0;
  /// Gives the number of the device, as in `cuda:0`.
  virtual int device_index() const = 0;

  /// Makes the work that is queued on `stream` from now on wait until the contents are ready.
  virtual void acquire(void* stream) const = 0;
  /// Keeps the memory from being used again until the work that is now queued on `stream` is done. A consumer
  /// that does not wait for its stream calls this before it drops the buffer.
  virtual void release(void* stream) const = 0;
  /// Does the same for the work that is now queued on any stream of the device, for consumers that are not
  /// known.
  virtual void release_on_all_streams() const = 0;
  /// Waits for the contents, and copies them to `size()` bytes of the host.
  virtual void copy_to_host(void* destination) const = 0;
};

/// A tensor that passes between stages. It shares the ownership of its memory, which lies either on the host
/// or on a device. `ArrayView` and `DeviceArray` are the views, which own nothing.
struct Payload {
  Layout layout;
  /// It is empty if the elements are on a device.
  Buffer data;
  /// If this is set, `data` holds a coded form of the elements, such as a file.
  bool encoded = false;
  std::shared_ptr<const DeviceBuffer> on_device = nullptr;
  /// The elements start here in `on_device`. It is 0 unless a program's delivery `shares_buffer`.
  std::size_t device_offset = 0;

  void* device_data() const { return static_cast<std::uint8_t*>(on_device->data()) + device_offset; }
};

constexpr std::size_t kMiB = std::size_t{1} << 20U;
constexpr std::size_t kHugePage = 2 * kMiB;

template <typename T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace warpline
