#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

namespace warpline::gpu {

/// Throws DeviceOutOfMemory or DeviceError; `doing` reads well after "while".
void check(cudaError_t status, const char* doing);

/// Checks a call where nothing may be thrown, such as a release. A fault of the device is sticky, so the next
/// checked call reports it; any other failure is cleared, lest a later launch be blamed for it.
void check_later(cudaError_t status) noexcept;

template <typename Handle, cudaError_t (*kDestroy)(Handle)>
struct Destroy {
  void operator()(Handle handle) const { check_later(kDestroy(handle)); }
};

template <typename Handle, cudaError_t (*kDestroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle, kDestroy>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedPool = Owned<cudaMemPool_t, cudaMemPoolDestroy>;

/// Returns a stream that does not wait for the default one.
OwnedStream new_stream();

/// A point in a stream's work, with the device's own time of reaching it.
class Event {
 public:
  Event();

  cudaEvent_t get() const { return event_.get(); }

  void record(cudaStream_t stream);
  /// Makes the work that is queued on `stream` from now on wait for this point. The host does not wait.
  void hold_back(cudaStream_t stream) const;
  /// Sleeps, leaving the core to the decoders.
  void wait() const;
  bool is_reached() const;
  /// Both events must have been reached.
  double seconds_since(const Event& earlier) const;

 private:
  Owned<cudaEvent_t, cudaEventDestroy> event_;
};

}  // namespace warpline::gpu
