#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/common/element.h"

namespace warpline::math {

/// Describes an array as (outers, length, inners), to be reduced along the middle.
struct Reduction {
  std::int64_t outers;
  std::int64_t length;
  std::int64_t inners;
};

/// Tells whether `later` takes the place of `best` in `numpy.argmax`: it is greater, or the first NaN.
template <typename T>
WARPLINE_PORTABLE bool beats(T later, T best) {
  if constexpr (std::is_floating_point_v<T>) {
    return !(later <= best) && !std::isnan(best);
  } else {
    return later > best;
  }
}

WARPLINE_PORTABLE bool beats(Half later, Half best) {
  return beats(static_cast<float>(later), static_cast<float>(best));
}

/// Complex numbers are compared by their real parts, and then by their imaginary parts.
template <typename Real>
WARPLINE_PORTABLE bool beats(Complex<Real> later, Complex<Real> best) {
  if (std::isnan(best.re) || std::isnan(best.im)) return false;
  return std::isnan(later.im) || beats(later.re, best.re) || (later.re == best.re && later.im > best.im);
}

}  // namespace warpline::math
