#pragma once

#include <mutex>

#include "engine/in_memory.h"
#include "runtime/cuda.h"

namespace warpline {

/// One operation with all its outputs, for a front end that calls it again and again on the caller's dense
/// arrays. Threads may share it. Its calls throw InputError and DeviceError.
class ArrayOperation {
 public:
  struct Results {
    /// Those that went to the caller's device memory are layouts alone. None shares memory with an input.
    std::vector<Payload> arrays;
    HostOutputs made;
  };

  /// Throws UsageError.
  ArrayOperation(const StepOptions& options, bool has_second, std::uint64_t max_pixels, int threads)
      : operation_(options, has_second, max_pixels), threads_(threads) {}

  /// Tells what to allocate for `run_on`.
  std::vector<Layout> result_layouts(const Layout& input, const std::optional<Layout>& second) const;
  Results run_on_host(const ArrayView& input, const std::optional<ArrayView>& second) const;
  /// Queues the work, and waits for it only if there is a preview or a record to make, or a length to learn.
  Results run_on(CallerStream& stream, const ArrayView& input, const std::optional<ArrayView>& second,
                 std::span<void* const> places) const;

 private:
  using Plan = std::shared_ptr<const MemoryOperation::Planned>;

  Plan plan(const Layout& input, std::optional<Operand> second) const;

  MemoryOperation operation_;
  int threads_;
  mutable std::mutex mutex_;
  /// This is the plan of the latest call, if it had no second array.
  mutable Plan latest_;
};

}  // namespace warpline
