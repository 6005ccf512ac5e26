#pragma once

#include <variant>

#include "core/layout.h"
#include "graph/outline.h"
#include "graph/program.h"
#include "kernels/polar/polar_map.h"
#include "kernels/warp/perspective_map.h"
#include "warpline/warp.h"

namespace warpline {

/// Each has `row(y)`, and `at(x, row)` for the math::Footprint of an output pixel.
using CoordinateMap = std::variant<math::PerspectiveMap, math::PolarMap>;

/// Samples pictures under a coordinate map.
class WarpAction final : public ActionOf<WarpAction> {
 public:
  WarpAction(const math::Sampling& sampling, const CoordinateMap& map) : sampling_(sampling), map_(map) {}

  void run(const HostCall& call) const override;
  bool only_moves_pixels() const override { return sampling_.filter == math::Sampling::Filter::nearest; }

  const math::Sampling& sampling() const { return sampling_; }
  const CoordinateMap& map() const { return map_; }

 private:
  math::Sampling sampling_;
  CoordinateMap map_;
};

/// Throws UsageError.
void check_warp_options(const WarpOptions& options);

/// The `--size` of a warp, or nothing for 0 by 0. Throws UsageError.
std::optional<Size> checked_size(std::int64_t width, std::int64_t height);

/// Returns what `{size}` stands for in the name of an output of that size.
std::string size_label(std::int64_t width, std::int64_t height);

/// The shape rule of a warp. `size` is unset if it depends on more than the options. Throws InputError.
Outline warped_shape(Outline input, std::optional<Size> size, const WarpOptions& options);

/// Returns the resolution at which the middle of the canvas keeps its physical size. `back` leads from there
/// to the source.
std::optional<Resolution> warped_resolution(Resolution source, const math::Matrix3<double>& back,
                                            Size canvas);

/// Adds the action that samples the picture in a slot, and returns the slot of its result.
using WarpAdder = std::function<Slot(Slot source, const math::Sampling& sampling)>;

/// Brings a picture to a type that can be sampled, and has `add` warp it. `is_disc` is that of
/// math::Sampling. `annotations` are the picture's, and become the result's, but for its resolution.
Slot plan_sampling(Program& program, Slot slot, Annotations& annotations, WarpOptions options, bool is_disc,
                   const WarpAdder& add);

/// The most source pixels that one of an output of `size` spans, in any direction. It is taken at the
/// corners, between which w is linear. It is infinite if one is behind the horizon, or too far away for an
/// int.
double greatest_stretch(const math::PerspectiveMap& map, Size size);

/// The action that warps a picture to `size`, without antialiasing where the map hardly shrinks it.
std::shared_ptr<const Action> warp_action(math::Sampling sampling, const CoordinateMap& map, Size size);

/// Does `plan_sampling` with the action that `warp_action` chooses.
Slot plan_warp(Program& program, Slot slot, Annotations& annotations, const CoordinateMap& map, Size size,
               const WarpOptions& options, bool is_disc = false);

}  // namespace warpline
