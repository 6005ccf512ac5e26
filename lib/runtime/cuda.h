#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/device.h"
#include "runtime/strided_copy.h"
#include "warpline/field.h"
#include "warpline/info.h"

// All that the rest of the library knows of CUDA. A CPU-only build has no_cuda.cpp behind it.

namespace warpline {

/// The release that was built in, such as "13.0"; empty in a CPU-only build.
std::string cuda_release();

struct CudaGpus {
  std::vector<GpuInfo> gpus;
  std::string why_none;
};

/// Loads the driver, but starts no GPU.
CudaGpus cuda_gpus();

/// Takes a few tenths of a second. `staging_bytes` bounds the idle pinned memory. Throws DeviceError.
std::shared_ptr<Device> start_cuda_device(int index, std::size_t staging_bytes);

/// A stream for arrays that the library's caller holds. One thread may use it at a time, and that thread's
/// current GPU stays as it is. Its calls throw InputError and DeviceError.
class CallerStream {
 public:
  virtual ~CallerStream() = default;

  /// Returns the `cudaStream_t`.
  virtual void* handle() const = 0;
  /// Queues `program`. Its first results go to the addresses in `places`, and come back as layouts alone. If
  /// it has more, the call waits, and returns those on the host.
  virtual std::vector<Payload> run(const Program& program, const void* input,
                                   std::span<void* const> places) = 0;
  /// Waits for a copy on the host.
  virtual Buffer fetch(const ArrayView& array) = 0;

  /// Gives memory that outlives the stream. Once work that uses it is queued, `wait` must return before the
  /// buffer is handed on or dropped.
  virtual std::shared_ptr<const DeviceBuffer> allocate(std::size_t bytes) = 0;
  /// Queues copies within the device, in one launch.
  virtual void copy(std::span<const math::StridedCopy> copies) = 0;
  /// Queues a copy from the host, whose bytes must last until `wait` returns.
  virtual void upload(void* destination, ByteView source) = 0;
  virtual void wait() = 0;
};

/// Returns the one device of that number that all calls on the caller's arrays share. Its pools go with its
/// last user. Throws DeviceError.
std::shared_ptr<Device> shared_cuda_device(int index);
/// Returns the number of the thread's current GPU. Throws DeviceError.
int current_cuda_device();

/// Works on `borrowed`, a `cudaStream_t` of that device which outlives the result, or else on a new stream.
/// Throws DeviceError.
std::unique_ptr<CallerStream> open_stream(const std::shared_ptr<Device>& device,
                                          std::optional<void*> borrowed);

/// Queues a checked conversion of device memory on the caller's `cudaStream_t`. Throws DeviceError.
void queue_field_conversion(const FieldConversion& conversion, void* stream);

}  // namespace warpline
