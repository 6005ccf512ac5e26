#pragma once

#include "core/layout.h"
#include "warpline/resize.h"

namespace warpline {

/// The picture is scaled to `scaled`, its middle `kept` is cut out, and that is centred on `canvas`.
struct ResizeGeometry {
  Size scaled;
  Size kept;
  Size canvas;

  /// Where `kept` lies in the scaled picture.
  Box kept_box() const { return {(scaled.width - kept.width) / 2, (scaled.height - kept.height) / 2, kept}; }
  /// Where the canvas lies about `kept`.
  Box canvas_box() const {
    return {(kept.width - canvas.width) / 2, (kept.height - canvas.height) / 2, canvas};
  }
};

inline bool follows_area(const ResizeTarget& target) {
  return target.multiple_of != 0 || target.min_area != 0 || target.max_area != 0;
}

/// Fails the input if a side would pass kMaxSide.
ResizeGeometry resize_geometry(Size source, const ResizeTarget& target, Fit fit, bool enlarge);

/// The `canvas` of that geometry, however large. Unless the target `follows_area`, each of its sides never
/// shrinks as the same side of the source grows, and never grows as the other side does.
Size resized_canvas(Size source, const ResizeTarget& target, Fit fit, bool enlarge);

}  // namespace warpline
