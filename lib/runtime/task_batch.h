#pragma once

#include <memory>
#include <span>
#include <typeindex>
#include <vector>

#include "runtime/device.h"
#include "runtime/program_batch.h"

namespace warpline {

/// Takes the tasks of one batch through a device's stream. A lane calls the stages in the order in which they
/// are declared, and can time each. Nothing here waits for the stream, though an encoder may.
class TaskBatch {
 public:
  /// Finds the memory for the tasks' values and results. That comes before the stages, because pinning more
  /// of `staging` takes milliseconds, which would count as the device's time. The arguments outlive the
  /// batch.
  TaskBatch(DeviceStream& stream, Allocator& staging, std::span<Task* const> tasks);

  void upload();
  /// Returns false if no task has a decoder.
  bool decode();
  std::size_t phase_count() const { return programs_.phase_count(); }
  /// Returns false if no program has an action in that phase.
  bool compute(std::size_t phase) { return programs_.launch(stream_, phase); }
  /// Returns false if no result has an encoder.
  bool encode();
  void download();
  /// Sets each task's status, once the stream has done all that the stages queued.
  void conclude();

 private:
  /// The items whose codec actions are of one type, and so share their launches.
  template <typename Batch>
  struct CodecGroup {
    std::type_index type;
    std::unique_ptr<Batch> batch;
    /// This holds the task of each item of `batch`.
    std::vector<Task*> tasks;
  };

  /// Finds or starts the group for `action`, and counts `task` as its next item.
  template <typename Batch, typename CodecAction>
  Batch& join(std::vector<CodecGroup<Batch>>& groups, const CodecAction& action, Task& task);
  void allocate_results_on_device();
  /// Returns the slots whose values lie in memory that outlives the batch.
  ProgramBatch::Places place_on_device(Task& task);
  /// Calls `visit(task, delivery, value, result)` for each result of each task.
  template <typename Visit>
  void for_each_result(Visit visit);

  DeviceStream& stream_;
  std::span<Task* const> tasks_;
  ProgramBatch programs_;
  std::vector<CodecGroup<DecodeBatch>> decoders_;
  std::vector<CodecGroup<EncodeBatch>> encoders_;
};

}  // namespace warpline
