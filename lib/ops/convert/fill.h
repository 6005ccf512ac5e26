#pragma once

#include <array>

#include "graph/program.h"

// What `--background` comes to in a given picture.

namespace warpline {

/// Returns the colour's red, green and blue in the picture's own range. Fails the input for a level that its
/// type does not hold.
std::array<double, 3> levels_of(Color color, const Layout& layout, const ColorEncoding& encoding);

/// Returns the colour that fills padding or a border. In a picture of indices that is an index, for which the
/// palette may get one more entry. If the picture has a value for nodata, that value is the default.
Color fill_for(Color background, Annotations& annotations);

/// Gives an image alpha if it is to be laid on a `fill` that is not opaque.
Slot plan_alpha_for(Program& program, Slot slot, Color fill);

/// One pixel of `fill`, as a picture of `layout` stores it.
Bytes pixel_of(Color fill, const Layout& layout, const ColorEncoding& encoding);

/// Gives a box of a picture of a sample type, which is padded with `background` beyond the picture's edges.
Slot plan_padded(Program& program, Slot slot, const Box& box, Color background, Annotations& annotations);

}  // namespace warpline
