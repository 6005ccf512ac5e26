#pragma once

#include <span>

#include "core/layout.h"
#include "ops/polar/field_action.h"

namespace warpline {

struct FieldPreviewStyle {
  Packing packing;
  bool is_spectrum;
  /// The field is x and y.
  bool is_cartesian;
  AngleFormat angles;
};

/// Returns the dimensions of the field whose first array is `output`. Fails the input unless it is one
/// picture.
Pictures previewed_points(const Layout& output, const FieldPreviewStyle& style);

/// Draws the angle as a hue and the magnitude as brightness. A spectrum is centred, and shows its log
/// magnitude in gray.
Payload field_preview(std::span<const Payload> outputs, const FieldPreviewStyle& style);

}  // namespace warpline
