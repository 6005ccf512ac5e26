#include "ops/warp/warp.h"

#include "kernels/warp/plain_warp_kernel.h"
#include "kernels/warp/warp_kernel.h"
#include "ops/warp/plain_warp.h"
#include "runtime/cuda/stream.h"

namespace warpline::gpu {
namespace {

template <typename Map>
void launch_with(Stream& stream, Calls<WarpAction> calls) {
  std::vector<kernels::WarpJob<Map>> jobs;
  for (const auto& call : calls) {
    const WarpAction& action = call.action;
    const Pictures to = pictures_of(call.outputs[0].layout);
    if (const Map* map = std::get_if<Map>(&action.map())) {
      jobs.push_back({action.sampling(), *map, call.input->data, call.outputs[0].data, to.count,
                      static_cast<int>(to.width), static_cast<int>(to.height)});
    }
  }
  stream.run_by_kind(std::move(jobs));
}

void launch_plain_warp(Stream& stream, Calls<PlainWarpAction> calls) {
  std::vector<kernels::PlainWarpJob> jobs;
  for (const auto& call : calls) {
    const Pictures to = pictures_of(call.outputs[0].layout);
    jobs.push_back({call.action.warp(), to.channels, static_cast<const std::uint8_t*>(call.input->data),
                    static_cast<std::uint8_t*>(call.outputs[0].data), to.count, static_cast<int>(to.width),
                    static_cast<int>(to.height)});
  }
  stream.run_by_kind(std::move(jobs));
}

void launch_warp(Stream& stream, Calls<WarpAction> calls) {
  launch_with<math::PerspectiveMap>(stream, calls);
  launch_with<math::PolarMap>(stream, calls);
}

}  // namespace

template <>
Launcher<PlainWarpAction> launcher_for() {
  return {launch_plain_warp};
}

template <>
Launcher<WarpAction> launcher_for() {
  return {launch_warp};
}

}  // namespace warpline::gpu
