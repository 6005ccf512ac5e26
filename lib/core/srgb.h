#pragma once

#include <cmath>

namespace warpline {

/// Returns the linear light of an sRGB signal. Both run from 0 to 1.
inline double srgb_light(double signal) {
  return signal <= 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4);
}

}  // namespace warpline
