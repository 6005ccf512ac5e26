#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/fft/butterfly.h"

namespace warpline::math {

/// Tells how large a line's values are. Two lines that go through one FFT share its rounding errors, and any
/// NaN. So each goes in times a power of two that brings it near 1, and one that is not finite goes in as
/// zeros and comes out as NaN.
template <typename Real>
struct LinePeak {
  using Bits = std::conditional_t<sizeof(Real) == 4, unsigned, unsigned long long>;

  static constexpr int kFractionBits = sizeof(Real) == 4 ? 23 : 52;
  static constexpr Bits kOctave = Bits{1} << kFractionBits;
  static constexpr Bits kInfinity = (~Bits{0} >> 1U) / kOctave * kOctave;

  /// These are the bits of a magnitude, which rise with it and are greatest for NaN.
  Bits bits;

  WARPLINE_PORTABLE static LinePeak of(Real value) { return {with_same_bits<Bits>(value) << 1U >> 1U}; }

  /// Tells whether two lines may go through as they are. What holds for each of several pairs of peaks holds
  /// for their maxima too.
  WARPLINE_PORTABLE bool is_near(LinePeak other) const {
    const Bits larger = greater(bits, other.bits);
    return larger < kInfinity && larger - lesser(bits, other.bits) <= 3 * kOctave;
  }

  /// Returns about this peak times the root of a number from 0 to 4. What is 0 or not finite stays so.
  WARPLINE_PORTABLE LinePeak times_root_of(Real square) const {
    const Bits one = of(1).bits;
    const Bits fall = (one - lesser(of(square).bits, one)) / 2;
    return {bits == 0 || bits >= kInfinity ? bits : greater(bits, fall + 1) - fall};
  }

  /// This is 0 for a line that must go in as zeros.
  WARPLINE_PORTABLE Real factor_in() const {
    return bits < kInfinity ? with_same_bits<Real>(kInfinity - kOctave - exponent()) : 0;
  }

  WARPLINE_PORTABLE Real factor_out() const {
    return bits >= kInfinity ? static_cast<Real>(NAN) : bits == 0 ? 0 : with_same_bits<Real>(exponent());
  }

 private:
  /// Both factors are normal numbers.
  WARPLINE_PORTABLE Bits exponent() const {
    return lesser(greater(bits / kOctave * kOctave, kOctave), kInfinity - 2 * kOctave);
  }
};

/// Multiplies a result of two lines by their `factor_out`. Adding 0 keeps a line of zeros from taking its
/// partner's signs.
template <typename V>
WARPLINE_PORTABLE Complex<V> scaled_out(const Complex<V>& value, const Complex<V>& factors) {
  return {value.re * factors.re + 0, value.im * factors.im + 0};
}

}  // namespace warpline::math
