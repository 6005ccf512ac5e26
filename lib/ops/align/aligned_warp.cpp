#include "ops/align/aligned_warp.h"

#include <cstring>

namespace warpline {

std::shared_ptr<const Action> AlignedWarpAction::resolve(const AlignResult& alignment) const {
  if (alignment.fit.verdict != math::Verdict::reliable) return nullptr;
  return warp_action(sampling_, math::PerspectiveMap{alignment.fit.matrix.inverse()}, size_);
}

void AlignedWarpAction::run(const HostCall& call) const {
  if (const auto action = resolve(*call.second.data.as<const AlignResult>())) {
    action->run(call);
  } else {
    std::memset(call.outputs[0].data.data(), 0, call.outputs[0].layout.bytes());
  }
}

}  // namespace warpline
