#pragma once

#include "core/layout.h"
#include "warpline/resize.h"

namespace warpline {

/// The picture is scaled to `scaled`, its middle `kept` is cut out, and that is centred on `canvas`.
struct ResizeGeometry {
  Size scaled;
  Size kept;
  Size canvas;
};

/// Fails the input if a side would pass kMaxSide.
ResizeGeometry resize_geometry(Size source, const ResizeTarget& target, Fit fit, bool enlarge);

/// The `canvas` of that geometry, however large. Each of its sides never shrinks as the same side of the
/// source grows, and never grows as the other side does.
Size resized_canvas(Size source, const ResizeTarget& target, Fit fit, bool enlarge);

}  // namespace warpline
