#pragma once

#include <memory>
#include <thread>

#include "core/arena.h"
#include "data/memory/batch_writer.h"
#include "engine/run_plan.h"
#include "runtime/cuda.h"

namespace warpline {

/// A chain of steps that leads the items of a dataset into the caller's memory, on the CPU or on the GPU that
/// its options name. Threads may share it.
class Pipeline {
 public:
  struct Setup {
    std::vector<StepOptions> steps;
    BatchOptions options;
    InMemory in_memory;
    /// It serves many batches, so it has pools of memory of its own, which go with it and its last batch.
    bool is_loader = false;
    /// Bounds the device's memory, with 0 for the default.
    std::uint64_t device_bytes = 0;
  };

  /// Throws UsageError and DeviceError.
  explicit Pipeline(Setup setup);

 private:
  friend class PipelineRun;

  Payload join(Layout layout, std::span<const Payload* const> parts) const;
  Payload join_on_device(Layout layout, std::span<const Payload* const> parts) const;

  Setup setup_;
  Chain chain_;
  Outputs outputs_;
  std::uint64_t machine_bytes_;
  int threads_;
  std::uint64_t memory_bytes_;
  /// It is null on the CPU.
  std::shared_ptr<Device> device_;
  std::uint64_t device_bytes_ = 0;
  std::shared_ptr<Arena> loader_memory_;
  mutable std::mutex stream_mutex_;
  std::unique_ptr<CallerStream> stream_;
};

/// One pass of a pipeline over an epoch, which runs in the background a few batches ahead of its caller.
class PipelineRun {
 public:
  struct Request {
    EpochOptions epoch;
    std::size_t first_place = 0;
    /// These mean what they do in BatchingOptions.
    bool stacks = true;
    bool stops_at_failure = false;
  };

  PipelineRun(std::shared_ptr<const Pipeline> pipeline, std::shared_ptr<const Dataset> dataset,
              const Request& request);
  PipelineRun(const PipelineRun&) = delete;
  PipelineRun& operator=(const PipelineRun&) = delete;
  /// Stops the work, and waits for the samples that are under way.
  ~PipelineRun();

  // These do what those of a BatchWriter do. `take` also throws DeviceError if the GPU was lost.
  bool wait(std::chrono::milliseconds patience) { return writer_.wait(patience); }
  std::optional<Batch> take();

 private:
  BatchingOptions batching_for(const Request& request) const;
  void work();

  std::shared_ptr<const Pipeline> pipeline_;
  std::shared_ptr<const Dataset> dataset_;
  Epoch epoch_;
  /// The rows that wait in the writer lie here.
  Arena host_memory_;
  EpochReader reader_;
  BatchWriter writer_;
  std::atomic<bool> is_stopping_ = false;
  /// It is set before the writer concludes.
  std::exception_ptr error_;
  std::jthread thread_;
};

}  // namespace warpline
