#include "kernels/homography/fit_kernel.h"

#include "ops/homography/fit_action.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

void launch_fit(Stream& stream, Calls<FitAction> calls) {
  for (const bool is_f64 : {false, true}) {
    std::vector<math::FitProblem> problems;
    std::vector<Stream::Scratch> work;
    std::uint32_t most_samples = 0;
    for (const auto& call : calls) {
      const FitAction& action = call.action;
      if (action.settings().is_f64 != is_f64) continue;
      most_samples = std::max(most_samples, action.settings().most_samples);
      auto* area =
          static_cast<std::uint8_t*>(work.emplace_back(stream.scratch(action.total_work_bytes())).get());
      for (std::size_t table = 0; table < action.table_count(); ++table) {
        problems.push_back(
            action.bind(table, call.input->data, area, call.outputs[0].data, call.outputs[1].data));
        area += math::FitProblem::work_bytes(problems.back().count);
      }
    }
    if (problems.empty()) continue;
    const kernels::FitBatch batch{stream.upload_all<math::FitProblem>(problems),
                                  static_cast<int>(problems.size()),
                                  is_f64,
                                  most_samples,
                                  true,
                                  plenty_of_blocks(stream)};
    check(launch(batch, stream.get()), "launching a kernel");
  }
}

}  // namespace

template <>
Launcher<FitAction> launcher_for() {
  return {launch_fit};
}

}  // namespace warpline::gpu
