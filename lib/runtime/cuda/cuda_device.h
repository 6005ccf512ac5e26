#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>

#include "core/arena.h"
#include "runtime/cuda/context.h"
#include "runtime/cuda/runtime.h"
#include "runtime/device.h"

namespace warpline::gpu {

/// Only `open_lane` changes the calling thread's current GPU.
class CudaDevice final : public Device, public std::enable_shared_from_this<CudaDevice> {
 public:
  CudaDevice(int index, std::size_t staging_bytes);
  ~CudaDevice() override;

  std::string name() const override;
  Allocator& staging() override { return staging_; }
  std::unique_ptr<Lane> open_lane(int number, Timeline& timeline) override;
  std::uint64_t peak_bytes() const override;
  std::uint64_t usable_bytes() const override;

  /// Throws InputError if this machine lacks something that an action of the program needs.
  void check_launchable(const Program& program) const;

  int index() const { return index_; }
  const Context& context() const { return context_; }
  /// Takes memory from the pool in the order of `stream`. It is usable up to the next multiple of 16 bytes.
  void* allocate(std::size_t bytes, cudaStream_t stream);
  /// Gives the stream on which memory that outlives its lane is freed.
  cudaStream_t freeing_stream() const { return freeing_stream_.get(); }
  /// Holds memory that `allocate` gave until `free_unused` finds that `used` is reached. If a stream waited
  /// for an event over the whole context instead, the pool would not see the memory come free, and would
  /// grow.
  void free_after(Event used, void* data);
  /// Waits for nothing. The device's context must be current.
  void free_unused() noexcept;

  int multiprocessors() const { return multiprocessors_; }
  /// Tells what a block may have without opting in to more.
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
  struct HeldMemory {
    Event used;
    void* data;
  };

  int index_;
  Context context_;
  int multiprocessors_ = 0;
  int shared_bytes_per_block_ = 0;
  int most_shared_bytes_per_block_ = 0;
  OwnedPool pool_;
  OwnedStream freeing_stream_;
  std::mutex freeing_mutex_;
  std::deque<HeldMemory> held_;
  Arena staging_;
  std::unique_ptr<Event> origin_;
  std::chrono::steady_clock::time_point origin_time_;
  std::atomic<std::size_t> batches_ = 0;
};

/// Does some work outside a lane. Nothing can halve a batch there, so a lack of memory is an error like any
/// other.
template <typename Work>
auto in_context_of(const CudaDevice& device, const Work& work) try {
  const Context::Scope scope(device.context());
  return work();
} catch (const DeviceOutOfMemory& error) {
  throw DeviceError(error.what());
}

}  // namespace warpline::gpu
