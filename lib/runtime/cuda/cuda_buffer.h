#pragma once

#include <memory>
#include <optional>

#include "runtime/cuda/cuda_device.h"

namespace warpline::gpu {

/// Memory from a GPU's pool, which keeps that GPU's `CudaDevice` alive. It leaves the calling thread's
/// current GPU as it was.
class CudaBuffer final : public DeviceBuffer {
 public:
  /// Allocates in the order of `stream`, on which `ready` is recorded later. The device's context is current.
  CudaBuffer(CudaDevice& device, cudaStream_t stream, std::size_t bytes, std::shared_ptr<const Event> ready);
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer() override;

  void* data() const override { return data_; }
  std::size_t size() const override { return size_; }
  int device_index() const override { return device_->index(); }
  void acquire(void* stream) const override;
  void release(void* stream) const override;
  void release_on_all_streams() const override;
  void copy_to_host(void* destination) const override;

 private:
  std::shared_ptr<CudaDevice> device_;
  std::shared_ptr<const Event> ready_;
  cudaStream_t freeing_;
  std::size_t size_;
  void* data_ = nullptr;
  mutable std::optional<Event> used_anywhere_;
};

}  // namespace warpline::gpu
