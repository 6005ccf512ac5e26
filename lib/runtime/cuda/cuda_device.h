#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "core/arena.h"
#include "runtime/cuda/context.h"
#include "runtime/cuda/runtime.h"
#include "runtime/device.h"

namespace warpline::gpu {

/// Only `open_lane` changes the calling thread's current GPU.
class CudaDevice final : public Device {
 public:
  CudaDevice(int index, std::size_t staging_bytes);
  ~CudaDevice() override;

  std::string name() const override;
  Allocator& staging() override { return staging_; }
  bool decodes(const Payload& encoded) const override;
  std::unique_ptr<Lane> open_lane(int number, Timeline& timeline) override;
  std::uint64_t peak_bytes() const override;

  cudaMemPool_t pool() const { return pool_.get(); }
  int multiprocessors() const { return multiprocessors_; }
  /// What a block may have without opting in to more.
  int shared_bytes_per_block() const { return shared_bytes_per_block_; }
  int most_shared_bytes_per_block() const { return most_shared_bytes_per_block_; }

  struct BatchStamp {
    std::size_t number;
    double start;
  };

  /// Numbers a finished batch, and puts its first event on the timeline. All lanes measure from one
  /// event, so that a trace shows their true overlap.
  BatchStamp stamp_batch(const Event& start, const Timeline& timeline);

 private:
  int index_;
  Context context_;
  int multiprocessors_ = 0;
  int shared_bytes_per_block_ = 0;
  int most_shared_bytes_per_block_ = 0;
  OwnedPool pool_;
  Arena staging_;
  std::unique_ptr<Event> origin_;
  std::chrono::steady_clock::time_point origin_time_;
  std::atomic<std::size_t> batches_ = 0;
};

}  // namespace warpline::gpu
