#pragma once

#include "kernels/polar/gradient.h"
#include "ops/polar/field_action.h"

namespace warpline {

class GradientAction final : public ActionOf<GradientAction> {
 public:
  GradientAction(Packing to, AngleFormat angles) : to_(to), angles_(angles) {}

  void run(const HostCall& call) const override;

  AngleFormat angles() const { return angles_; }
  /// The gradient, over a device's own arrays.
  math::Gradient bind(const Layout& input, const void* source, void* first_output, void* last_output) const;

 private:
  Packing to_;
  AngleFormat angles_;
};

/// Appends the gradient of a picture's gray, with any alpha blended over `background`. Returns the outputs.
std::vector<Slot> plan_gradient(Program& program, Slot slot, const Layout& points, Packing to,
                                AngleFormat angles, Color background);

}  // namespace warpline
