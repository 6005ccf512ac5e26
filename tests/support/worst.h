#pragma once

#include <cmath>
#include <initializer_list>

namespace warpline::test {

/// Returns the greatest of some errors. Unlike std::max it keeps a NaN, which then fails every bound.
template <typename Real>
Real worst_of(std::initializer_list<Real> errors) {
  Real worst = 0;
  for (const Real error : errors) {
    if (std::isnan(error) || error > worst) worst = error;
  }
  return worst;
}

}  // namespace warpline::test
