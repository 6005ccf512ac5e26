#include "ops/warp/warp.h"

#include "kernels/warp/plain_warp_kernel.h"
#include "kernels/warp/warp_kernel.h"
#include "ops/warp/plain_warp.h"
#include "runtime/cuda/launchers.h"

namespace warpline::gpu {
namespace {

template <typename Map>
void launch_with(Stream& stream, std::span<const Call> calls) {
  std::vector<kernels::WarpJob<Map>> jobs;
  for (const Call& call : calls) {
    const auto& action = static_cast<const WarpAction&>(*call.action);
    const Pictures to = pictures_of(call.outputs[0].layout);
    if (const Map* map = std::get_if<Map>(&action.map())) {
      jobs.push_back({action.sampling(), *map, call.input->data, call.outputs[0].data, to.count,
                      static_cast<int>(to.width), static_cast<int>(to.height)});
    }
  }
  stream.run_by_kind(std::move(jobs));
}

}  // namespace

void launch_plain_warp(Stream& stream, std::span<const Call> calls) {
  std::vector<kernels::PlainWarpJob> jobs;
  for (const Call& call : calls) {
    const Pictures to = pictures_of(call.outputs[0].layout);
    jobs.push_back({static_cast<const PlainWarpAction&>(*call.action).warp(), to.channels,
                    static_cast<const std::uint8_t*>(call.input->data),
                    static_cast<std::uint8_t*>(call.outputs[0].data), to.count, static_cast<int>(to.width),
                    static_cast<int>(to.height)});
  }
  stream.run_by_kind(std::move(jobs));
}

void launch_warp(Stream& stream, std::span<const Call> calls) {
  launch_with<math::PerspectiveMap>(stream, calls);
  launch_with<math::PolarMap>(stream, calls);
}

}  // namespace warpline::gpu
