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

/// The picture that the points of a field's first array make. Fails the input if they are not one.
Pictures previewed_points(const Layout& output, const FieldPreviewStyle& style);

/// Hue for the angle and brightness for the magnitude. A spectrum is centred, and shows its log magnitude in
/// gray.
Payload field_preview(std::span<const Payload> outputs, const FieldPreviewStyle& style);

}  // namespace warpline
