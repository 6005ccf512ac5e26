#pragma once

#include <vector>

#include "kernels/common/stage_kernel.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {

/// Queues the stages of kernels/common/stages.h on a stream. Its memory lasts until the batch ends.
class StageRunner {
 public:
  explicit StageRunner(Stream& stream) : stream_(stream) {}

  void* allocate(std::size_t bytes) { return stream_.allocate(bytes); }
  void* zeroed(std::size_t bytes) {
    void* const data = allocate(bytes);
    stream_.clear(data, bytes);
    return data;
  }
  const void* upload(ByteView bytes) { return stream_.upload(bytes); }

  /// Each stage is one launch for all the jobs, of which there is at least one.
  template <typename Job, typename... Stage>
  void run(math::Stages<Stage...> /*stages*/, const std::vector<Job>& jobs) {
    std::vector<kernels::StageShare> shares;
    std::vector<kernels::Grid<kernels::StageShare>> grids;
    const auto add_grid = [&](auto groups) {
      std::int64_t blocks = 0;
      for (const Job& job : jobs) {
        shares.push_back({static_cast<unsigned>(blocks)});
        blocks += groups(job);
      }
      grids.push_back({nullptr, static_cast<int>(jobs.size()), grid_size(blocks)});
    };
    (add_grid([](const Job& job) { return Stage::groups(job); }), ...);
    const auto* device_shares = stream_.upload_all<kernels::StageShare>(shares);
    for (std::size_t i = 0; i < grids.size(); ++i) grids[i].jobs = device_shares + i * jobs.size();
    check(kernels::launch_stages<math::Stages<Stage...>>(stream_.upload_all<Job>(jobs), grids.data(),
                                                         stream_.get()),
          "launching a kernel");
  }

 private:
  Stream& stream_;
};

}  // namespace warpline::gpu
