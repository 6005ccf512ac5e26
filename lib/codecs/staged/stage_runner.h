#pragma once

#include <cstring>
#include <functional>
#include <vector>

#include "core/buffer.h"
#include "kernels/common/serial_team.h"

// A codec plans its jobs and orders its stages (kernels/common/stages.h) once, for any **runner**. The GPU's
// is `gpu::StageRunner`. A runner has:
//   allocate(bytes), zeroed(bytes)   memory at a multiple of 16, which is usable up to the next multiple, and
//                                    lasts as long as the runner
//   upload(bytes)                    a copy in such memory
//   run(stages, jobs)                runs each stage for all the jobs, in order with all earlier calls

namespace warpline {

/// Gives that many bytes, at a multiple of 16, which outlast the job.
using ScratchSource = std::function<void*(std::size_t bytes)>;

template <typename Runner>
ScratchSource scratch_of(Runner& runner) {
  return [&runner](std::size_t bytes) { return runner.allocate(bytes); };
}

/// Cuts arrays one after another from the memory at `start`, and counts their bytes in `used`. With no memory
/// it only counts.
inline ScratchSource carve(void* start, std::size_t& used) {
  return [start, &used](std::size_t bytes) -> void* {
    const std::size_t offset = std::exchange(used, used + round_up<std::size_t>(bytes, 16));
    return start == nullptr ? nullptr : static_cast<std::uint8_t*>(start) + offset;
  };
}

template <typename T>
void place(T*& array, std::size_t count, const ScratchSource& scratch) {
  array = static_cast<T*>(scratch(count * sizeof(T)));
}

/// Runs stages on the calling thread.
template <typename Team = math::SerialTeam<>>
class HostRunner {
 public:
  explicit HostRunner(Allocator& memory = heap()) : memory_(memory) {}

  void* allocate(std::size_t bytes) {
    return arrays_.emplace_back(memory_.allocate(round_up<std::size_t>(bytes, 16))).data();
  }
  void* zeroed(std::size_t bytes) { return std::memset(allocate(bytes), 0, bytes); }
  const void* upload(ByteView bytes) {
    auto* const copy = static_cast<std::uint8_t*>(allocate(bytes.size()));
    std::ranges::copy(bytes, copy);
    return copy;
  }

  template <typename StageList, typename Job>
  void run(StageList stages, const std::vector<Job>& jobs) {
    for (const Job& job : jobs) Team().run(stages, job);
  }

 private:
  Allocator& memory_;
  std::vector<Buffer> arrays_;
};

}  // namespace warpline
