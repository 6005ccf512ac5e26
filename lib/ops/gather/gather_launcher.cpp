#include "ops/gather/gather.h"

#include "kernels/gather/gather_kernel.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

void launch_gather(Stream& stream, Calls<GatherAction> calls) {
  // One upload holds every call's rows and columns.
  GatherAction::Offsets all;
  for (const auto& call : calls) {
    const GatherAction& action = call.action;
    all.insert(all.end(), action.rows().begin(), action.rows().end());
    all.insert(all.end(), action.columns().begin(), action.columns().end());
  }
  const std::int64_t* offsets = stream.upload_all<std::int64_t>(all);

  std::vector<kernels::GatherJob> jobs;
  for (const auto& call : calls) {
    const Pictures from = gathered_pictures(call.input->layout);
    const Pictures to = gathered_pictures(call.outputs[0].layout);
    jobs.push_back({call.action.bind(offsets, offsets + to.height),
                    static_cast<const std::uint8_t*>(call.input->data),
                    static_cast<std::uint8_t*>(call.outputs[0].data), from.count, from.height * from.width,
                    static_cast<int>(to.width), static_cast<int>(to.height)});
    offsets += to.height + to.width;
  }
  stream.run(jobs);
}

}  // namespace

template <>
Launcher<GatherAction> launcher_for() {
  return {launch_gather};
}

}  // namespace warpline::gpu
