#pragma once

#include <array>
#include <optional>

#include "runtime/cuda/stream.h"
#include "runtime/task_batch.h"

namespace warpline::gpu {

class CudaLane final : public Lane {
 public:
  CudaLane(CudaDevice& device, int number, Timeline& timeline);

  void process(std::span<Task* const> offered) override;

 private:
  static constexpr std::size_t kStageCount = 5;
  /// Tells what each stage of a batch is reported as. One that had nothing to do is not reported.
  using Stages = std::array<std::optional<Stage>, kStageCount>;

  /// Sets the tasks' statuses, unless it throws.
  void run(std::span<Task* const> tasks);
  /// Waits for what a failed batch had queued, and frees its memory.
  void discard(std::span<Task* const> tasks) noexcept;
  /// Returns the phases that had something to do.
  std::vector<std::size_t> compute(TaskBatch& batch);
  void record_times(std::size_t items, const Stages& stages);
  void record_phases(std::span<const std::size_t> phases);

  Stream stream_;
  int number_;
  Timeline& timeline_;
  /// These are recorded before each of the stages, and after the last.
  std::array<Event, kStageCount + 1> marks_;
  /// These are recorded after each phase of the compute that had something to do.
  std::vector<Event> phase_ends_;
};

}  // namespace warpline::gpu
