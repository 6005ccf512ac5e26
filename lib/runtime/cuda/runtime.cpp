#include "runtime/cuda/runtime.h"

#include <fmt/format.h>

#include "runtime/device.h"

namespace warpline::gpu {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  check_later(status);
  const std::string message = fmt::format("{} while {}", cudaGetErrorString(status), doing);
  if (status == cudaErrorMemoryAllocation) throw DeviceOutOfMemory(message);
  throw DeviceError(message);
}

void check_later(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "creating an event");
  event_.reset(event);
}

OwnedStream new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return OwnedStream(stream);
}

void Event::record(cudaStream_t stream) {
  check(cudaEventRecord(event_.get(), stream), "recording an event");
}

void Event::hold_back(cudaStream_t stream) const {
  check(cudaStreamWaitEvent(stream, event_.get(), 0), "ordering two streams");
}

void Event::wait() const {
  check(cudaEventSynchronize(event_.get()), "waiting for the device");
}

bool Event::is_reached() const {
  const cudaError_t status = cudaEventQuery(event_.get());
  if (status != cudaErrorNotReady) check(status, "asking after the device's work");
  return status == cudaSuccess;
}

double Event::seconds_since(const Event& earlier) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, earlier.event_.get(), event_.get()), "reading an event's time");
  return milliseconds / 1000.0;
}

}  // namespace warpline::gpu
