#pragma once

#include <cmath>

#include "kernels/common/portable.h"

namespace warpline::math {

/// Returns what is taken from a line's values so that no power overflows. In a stretch that is all minus
/// infinity, as masked logits are, every power is then 0 and not NaN.
template <typename Real>
WARPLINE_PORTABLE Real softmax_shift(Real greatest) {
  return greatest == -static_cast<Real>(INFINITY) ? 0 : greatest;
}

/// Returns the logistic function of `x`, given `exp(-|x|)`. Neither tail overflows or loses digits.
template <typename Real>
WARPLINE_PORTABLE Real logistic(Real x, Real power) {
  return (x < 0 ? power : 1) / (1 + power);
}

}  // namespace warpline::math
