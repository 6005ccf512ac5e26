#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/device.h"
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

/// A stream and device memory of the library's caller. Its calls throw InputError and DeviceError.
class CallerStream {
 public:
  virtual ~CallerStream() = default;

  /// Queues `program`, with an address for each of its results. Returns their layouts.
  virtual std::vector<Layout> queue(const Program& program, const void* input,
                                    std::span<void* const> results) = 0;
  /// Runs `program`, and waits for its results.
  virtual std::vector<Payload> run(const Program& program, const void* input) = 0;
  /// Waits for a copy on the host.
  virtual Buffer fetch(const ArrayView& array) = 0;
};

/// `stream` is a `cudaStream_t` of the thread's current GPU. Throws DeviceError.
std::unique_ptr<CallerStream> borrow_stream(void* stream);

/// Queues a checked conversion of device memory on the caller's `cudaStream_t`. Throws DeviceError.
void queue_field_conversion(const FieldConversion& conversion, void* stream);

}  // namespace warpline
