#pragma once

#include <atomic>

#include "python/src/bindings.h"
#include "runtime/cuda.h"

namespace warpline::python {

/// A dense array's address, the number of its ElementType, and its shape.
using View = std::tuple<std::uintptr_t, int, Shape>;

inline void* pointer_to(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds addresses as integers
  return reinterpret_cast<void*>(address);
}
/// With `is_image`, an array that has a picture's shape is taken as a decoded file would be.
Layout layout_from(int type, const Shape& shape, bool is_image = false);
ArrayView view_from(const View& view, bool is_image = false);

/// Device memory that Python shares with the consumers of its capsules.
struct SharedMemory {
  std::shared_ptr<const DeviceBuffer> buffer;
  /// Another library has had the address, and may have work for it queued on any stream.
  std::atomic<bool> is_exported = false;

  ~SharedMemory();
};

/// A dense array on a GPU. Its contents are ready by the time that a user has it.
struct GpuArray {
  Layout layout;
  std::shared_ptr<SharedMemory> memory;
};

struct BoundStream {
  std::shared_ptr<std::unique_ptr<CallerStream>> held;

  CallerStream& get() const { return **held; }
};

/// Returns a NumPy array or a GpuArray, which shares the payload's memory.
nb::object object_of(const Payload& array);

}  // namespace warpline::python
