#pragma once

#include <algorithm>
#include <optional>

#include "core/layout.h"
#include "warpline/homography.h"

namespace warpline {

/// Whether an array can be placed at all.
inline bool has_pixels(const Layout& layout) {
  return is_picture(layout) && layout.bytes() > 0 && std::ranges::max(layout.shape) <= kMaxSide;
}

/// Tells how an output picture lies on its upright input.
struct Placement {
  Size size;
  /// It leads from the input's pixel centres to the output's, if any matrix does.
  std::optional<Homography> matrix = std::nullopt;
  /// The matrix of the output's record, once that is known, must follow `matrix`.
  bool awaits_record = false;
};

}  // namespace warpline
