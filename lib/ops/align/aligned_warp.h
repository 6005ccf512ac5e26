#pragma once

#include "kernels/align/align.h"
#include "ops/warp/warp.h"

namespace warpline {

/// Warps by the math::Alignment that is its second input. If that is not reliable, the result is all 0.
class AlignedWarpAction final : public ActionOf<AlignedWarpAction> {
 public:
  AlignedWarpAction(const math::Sampling& sampling, Size size) : sampling_(sampling), size_(size) {}

  void run(const HostCall& call) const override;
  bool only_moves_pixels() const override { return sampling_.filter == math::Sampling::Filter::nearest; }

  /// The action that does the work, or null if there is none.
  std::shared_ptr<const Action> resolve(const math::Alignment& alignment) const;

 private:
  math::Sampling sampling_;
  Size size_;
};

}  // namespace warpline
