#pragma once

#include "ops/align/aligner.h"
#include "ops/warp/warp.h"

namespace warpline {

/// Warps by the AlignResult that is its second input. If that is not reliable, the result is all 0.
class AlignedWarpAction final : public ActionOf<AlignedWarpAction> {
 public:
  AlignedWarpAction(const math::Sampling& sampling, Size size) : sampling_(sampling), size_(size) {}

  void run(const HostCall& call) const override;
  bool only_moves_pixels() const override { return sampling_.filter == math::Sampling::Filter::nearest; }

  /// The action that does the work, or null if there is none.
  std::shared_ptr<const Action> resolve(const AlignResult& alignment) const;

 private:
  math::Sampling sampling_;
  Size size_;
};

}  // namespace warpline
