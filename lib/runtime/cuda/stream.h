#pragma once

#include <algorithm>
#include <climits>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "kernels/common/grid.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/cufft_plans.h"
#include "runtime/cuda/runtime.h"
#include "runtime/device_stream.h"

namespace warpline::gpu {

/// Throws DeviceOutOfMemory if they are too many, so that the batch is halved.
inline unsigned grid_size(std::int64_t blocks) {
  if (blocks > INT_MAX) throw DeviceOutOfMemory("the batch needs more blocks than a grid has");
  return static_cast<unsigned>(blocks);
}

/// A CUDA stream with the memory that its work uses, for one thread. Device memory is usable up to the
/// next multiple of 16 bytes.
class Stream final : public DeviceStream {
 public:
  explicit Stream(CudaDevice& device);
  /// Works on a stream that outlives this.
  Stream(CudaDevice& device, cudaStream_t borrowed) : device_(device), stream_(borrowed) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() override;

  cudaStream_t get() const { return stream_; }
  CudaDevice& device() const { return device_; }
  CufftPlans& cufft() { return cufft_; }

  void* allocate(std::size_t bytes) override;
  Constant constant(const std::shared_ptr<const void>& owner, int variant, std::size_t bytes) override;
  std::shared_ptr<const DeviceBuffer> allocate_owned(std::size_t bytes) override;
  void mark_ready() override;
  void acquire(const DeviceBuffer& buffer) override { buffer.acquire(get()); }
  void copy_up(void* destination, ByteView source) override;
  void copy_on_device(void* destination, const void* source, std::size_t bytes) override;
  void download(void* destination, const void* source, std::size_t bytes) override;
  void queue_calls(Calls<Action> calls) override { calls.front().action.launch(*this, calls); }
  std::unique_ptr<DecodeBatch> new_batch(const DecodeAction& like) override { return like.new_batch(*this); }
  std::unique_ptr<EncodeBatch> new_batch(const EncodeAction& like) override { return like.new_batch(*this); }

  /// Owns device memory for the work that is queued while it lives.
  using Scratch = std::unique_ptr<void, std::function<void(void*)>>;
  Scratch scratch(std::size_t bytes);
  /// Makes a copy on the device that lasts until `end_batch`; `bytes` may go at once.
  void* upload(ByteView bytes);

  template <typename T>
  const T* upload_all(std::span<const T> items) {
    return static_cast<const T*>(upload(bytes_of(items)));
  }

  /// Gives pinned host memory that lasts until `end_batch`.
  void* landing(std::size_t bytes);
  /// Queues an upload whose source may go at once.
  void copy_through_staging(void* destination, ByteView bytes);
  /// Queues a fill with zeros.
  void clear(void* data, std::size_t bytes) const;
  /// Sleeps until what is queued is done.
  void wait();

  /// Gives a `constant` that is a copy of `bytes`.
  const void* constant_copy(const std::shared_ptr<const void>& owner, int variant, ByteView bytes);

  /// Numbers the jobs' blocks and uploads them. Returns a grid of no blocks if there is nothing to do.
  template <typename Job>
  kernels::Grid<Job> grid_of(std::vector<Job>& jobs) {
    std::erase_if(jobs, [](const Job& job) { return job.blocks() == 0; });
    std::int64_t blocks = 0;
    for (Job& job : jobs) {
      job.first_block = static_cast<unsigned>(blocks);
      blocks += job.blocks();
    }
    const void* on_device = jobs.empty() ? nullptr : upload_jobs(bytes_of<Job>(jobs));
    return {static_cast<const Job*>(on_device), static_cast<int>(jobs.size()), grid_size(blocks)};
  }

  /// Runs all of `jobs` in one launch.
  template <typename Job, typename... Arguments>
  void run(std::vector<Job>& jobs, const Arguments&... arguments) {
    const kernels::Grid<Job> grid = grid_of(jobs);
    if (grid.blocks > 0) check(launch(grid, arguments..., get()), "launching a kernel");
  }

  /// Runs the jobs of each `kind()` in one launch, which is shown one of them to choose its kernel by.
  template <typename Job>
  void run_by_kind(std::vector<Job> jobs) {
    while (!jobs.empty()) {
      const Job like = jobs.back();
      const auto first = std::stable_partition(jobs.begin(), jobs.end(),
                                               [&](const Job& job) { return job.kind() != like.kind(); });
      std::vector<Job> alike(first, jobs.end());
      jobs.erase(first, jobs.end());
      run(alike, like);
    }
  }

  /// Waits for the stream and frees the batch's memory. After a failed batch the constants go too, since
  /// some may not have been filled.
  void end_batch(bool succeeded) noexcept;

  /// Does the same for a batch that has succeeded so far, without waiting: its pinned memory goes in a later
  /// call.
  void end_batch_unwaited();

  /// Tells that small batches will often repeat. The stream then keeps some memory and its latest jobs on the
  /// device, so that such a batch takes no call to CUDA but its launches.
  void expect_repeats() { expects_repeats_ = true; }

 private:
  struct InFlight {
    Event end;
    std::vector<Buffer> staged;
  };

  /// A copy of some jobs that a later batch may use again.
  struct KeptJobs {
    Bytes bytes;
    void* data = nullptr;
    std::size_t last_batch = 0;
  };

  /// Memory that is taken from the pool in slabs, and given back all at once.
  struct Slabs {
    std::size_t slab_bytes;
    std::vector<void*> taken = {};
    /// This is what is left of the slab that small allocations are cut from.
    std::span<std::uint8_t> rest = {};
  };

  void* cut(Slabs& slabs, std::size_t bytes);
  void free(Slabs& slabs) const noexcept;
  const void* upload_jobs(ByteView bytes);
  void free_device_memory(bool with_constants) noexcept;

  CudaDevice& device_;
  OwnedStream owned_;
  cudaStream_t stream_ = nullptr;
  Event reached_;
  CufftPlans cufft_;
  /// Decoding a small file takes 15 arrays, and a call to CUDA for each would take longer than all its
  /// kernels.
  Slabs batch_memory_{32 * kMiB};
  Slabs constant_memory_{2 * kMiB};
  bool expects_repeats_ = false;
  /// Where repeats are expected, each batch starts with this part of the constants' memory.
  std::span<std::uint8_t> first_slab_;
  std::vector<KeptJobs> kept_jobs_;
  std::size_t batch_number_ = 1;
  std::vector<Buffer> staged_;
  std::deque<InFlight> in_flight_;
  /// The buffers that `allocate_owned` gives in one batch share this event.
  std::shared_ptr<Event> owned_ready_;
  /// The key keeps its owner alive, so that the owner's address cannot come to mean something else.
  std::map<std::pair<std::shared_ptr<const void>, int>, void*> constants_;
  std::size_t constant_bytes_ = 0;
  std::size_t largest_constant_ = 0;
};

/// Gives enough blocks for the last round of them to matter little.
inline int plenty_of_blocks(const Stream& stream) {
  return 32 * stream.device().multiprocessors();
}

}  // namespace warpline::gpu
