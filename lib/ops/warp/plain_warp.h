#pragma once

#include <optional>

#include "core/layout.h"
#include "graph/program.h"
#include "kernels/warp/plain_warp.h"

namespace warpline {

class PlainWarpAction final : public ActionOf<PlainWarpAction> {
 public:
  explicit PlainWarpAction(const math::PlainWarp& warp) : warp_(warp) {}

  void run(const HostCall& call) const override;

  const math::PlainWarp& warp() const { return warp_; }

 private:
  math::PlainWarp warp_;
};

/// The most source pixels that one of an output of `size` spans, in any direction. It is taken at the
/// corners, between which w is linear. Infinite if one is behind the horizon or beyond
/// math::PlainWarp::kFarthest.
double greatest_stretch(const math::PerspectiveMap& map, Size size);

/// The same warp in its plain form, if it has one.
std::optional<math::PlainWarp> as_plain(const math::Sampling& sampling, const math::PerspectiveMap& map,
                                        Size size);

}  // namespace warpline
