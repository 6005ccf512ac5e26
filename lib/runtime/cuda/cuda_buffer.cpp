#include "runtime/cuda/cuda_buffer.h"

namespace warpline::gpu {

CudaBuffer::CudaBuffer(CudaDevice& device, cudaStream_t stream, std::size_t bytes,
                       std::shared_ptr<const Event> ready)
    : device_(device.shared_from_this()),
      ready_(std::move(ready)),
      freeing_(device.freeing_stream()),
      size_(bytes) {
  device.free_unused();
  data_ = device.allocate(bytes, stream);
}

CudaBuffer::~CudaBuffer() {
  const Context::Scope scope(device_->context());
  if (used_anywhere_) {
    device_->free_after(std::move(*used_anywhere_), data_);
    device_->free_unused();
  } else {
    check_later(cudaStreamWaitEvent(freeing_, ready_->get(), 0));
    check_later(cudaFreeAsync(data_, freeing_));
  }
  ready_.reset();
}

void CudaBuffer::acquire(void* stream) const {
  in_context_of(*device_, [&] { ready_->hold_back(static_cast<cudaStream_t>(stream)); });
}

void CudaBuffer::release(void* stream) const {
  in_context_of(*device_, [&] {
    Event used;
    used.record(static_cast<cudaStream_t>(stream));
    used.hold_back(freeing_);
  });
}

void CudaBuffer::release_on_all_streams() const {
  in_context_of(*device_, [&] {
    Event used;
    device_->context().record_all_streams(used.get());
    used_anywhere_ = std::move(used);
  });
}

void CudaBuffer::copy_to_host(void* destination) const {
  in_context_of(*device_, [&] {
    ready_->hold_back(cudaStreamPerThread);
    check(cudaMemcpyAsync(destination, data_, size_, cudaMemcpyDeviceToHost, cudaStreamPerThread),
          "downloading");
    check(cudaStreamSynchronize(cudaStreamPerThread), "downloading");
  });
}

}  // namespace warpline::gpu
