#pragma once

#include <span>

#include "core/buffer.h"
#include "kernels/align/scale_space.h"

namespace warpline {

/// Draws the picture beside the reference, both gray and reduced, with a line for each match: green for an
/// inlier, and red for any other. `rows` has four numbers for each byte of `mask`.
Payload draw_matches(const math::Plane& picture, const math::Plane& reference, std::span<const double> rows,
                     ByteView mask);

}  // namespace warpline
