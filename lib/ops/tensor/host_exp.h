#pragma once

#include <span>

namespace warpline {

// These replace each value, which is not above 0 or else is NaN, with e to its power. A value's result does
// not depend on its place.
void exponentiate(std::span<float> values);
void exponentiate(std::span<double> values);

}  // namespace warpline
