#pragma once

#include "kernels/polar/gradient.h"
#include "warpline/field.h"

// These functions run in the best instruction set of this CPU. A point's result does not depend on its place
// in the field.

namespace warpline {

void convert_field_on_host(const FieldConversion& conversion);

/// Computes the rows from `first_row` to `end_row`, counted through all the pictures.
void gradient_on_host(const math::Gradient& gradient, AngleFormat angles, std::int64_t first_row,
                      std::int64_t end_row);

}  // namespace warpline
