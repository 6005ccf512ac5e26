#pragma once

#include "kernels/common/portable.h"

// Computes discrete Fourier transforms of up to 32 points, in registers. `V` is a float, a double, or a SIMD
// vector of them with a line in each lane; `Real` is its element.

namespace warpline::math {

template <typename V>
struct alignas(2 * sizeof(V)) Complex {
  V re;
  V im;
};

template <typename V>
WARPLINE_PORTABLE Complex<V> operator+(const Complex<V>& a, const Complex<V>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <typename V>
WARPLINE_PORTABLE Complex<V> operator-(const Complex<V>& a, const Complex<V>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <typename V, typename Real>
WARPLINE_PORTABLE Complex<V> operator*(const Complex<V>& a, const Complex<Real>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <typename V>
WARPLINE_PORTABLE Complex<V> conjugate(const Complex<V>& a) {
  return {a.re, -a.im};
}

template <typename V>
WARPLINE_PORTABLE Complex<V> times_minus_i(const Complex<V>& a) {
  return {a.im, -a.re};
}

/// Calls `visit(Count<i>{})` for each i in [kFirst, kEnd).
template <int kFirst, int kEnd, typename Visitor>
WARPLINE_PORTABLE void for_each_count(Visitor&& visit) {
  if constexpr (kFirst < kEnd) {
    visit(Count<kFirst>{});
    for_each_count<kFirst + 1, kEnd>(visit);
  }
}

/// Returns cos(2 pi numerator / denominator). It is meant for compile-time constants.
WARPLINE_PORTABLE constexpr double cosine_of_turn(int numerator, int denominator) {
  int part = (numerator % denominator + denominator) % denominator;
  if (2 * part > denominator) part = denominator - part;
  // The series of sin(pi/2 - angle) has no term much above its sum, so it loses no digits.
  const double x = kPi * (denominator - 4 * part) / (2 * denominator);
  double sum = 0;
  for (int n = 31; n > 1; n -= 2) sum = -x * x / (n * (n - 1)) * (1 + sum);
  return x * (1 + sum);
}

template <typename Real, int kNumerator, int kDenominator>
inline constexpr Real kCosine = static_cast<Real>(cosine_of_turn(kNumerator, kDenominator));
template <typename Real, int kNumerator, int kDenominator>
inline constexpr Real kSine = kCosine<Real, 4 * kNumerator - kDenominator, 4 * kDenominator>;

/// Returns a * exp(-2 pi i kNumerator / kDenominator).
template <typename Real, int kNumerator, int kDenominator, typename V>
WARPLINE_PORTABLE Complex<V> rotated(const Complex<V>& a) {
  if constexpr (kNumerator == 0) {
    return a;
  } else if constexpr (4 * kNumerator == kDenominator) {
    return times_minus_i(a);
  } else {
    return a * Complex<Real>{kCosine<Real, kNumerator, kDenominator>, -kSine<Real, kNumerator, kDenominator>};
  }
}

template <int kRadix>
inline constexpr int kFirstFactor = kRadix % 4 == 0 && kRadix > 4 ? 4
                                    : kRadix % 2 == 0             ? 2
                                    : kRadix % 3 == 0             ? 3
                                                                  : kRadix;

/// Computes the forward transform, in place and in natural order.
template <typename Real, int kRadix, typename V>
WARPLINE_PORTABLE void butterfly(Complex<V> (&x)[kRadix]) {
  constexpr int kFirst = kFirstFactor<kRadix>;
  if constexpr (kRadix == 2) {
    const Complex<V> difference = x[0] - x[1];
    x[0] = x[0] + x[1];
    x[1] = difference;
  } else if constexpr (kFirst == kRadix) {
    // For an odd prime, outputs k and kRadix - k share their sums over mirrored inputs.
    constexpr int kHalf = kRadix / 2;
    const Complex<V> origin = x[0];
    Complex<V> sums[kHalf];
    Complex<V> differences[kHalf];
    for (int n = 0; n < kHalf; ++n) {
      sums[n] = x[n + 1] + x[kRadix - 1 - n];
      differences[n] = x[n + 1] - x[kRadix - 1 - n];
      x[0] = x[0] + sums[n];
    }
    for_each_count<1, kHalf + 1>([&](auto output) {
      using K = decltype(output);
      Complex<V> even = origin;
      Complex<V> odd{differences[0].re * kSine<Real, K::kValue, kRadix>,
                     differences[0].im * kSine<Real, K::kValue, kRadix>};
      for_each_count<0, kHalf>([&](auto input) {
        constexpr int kN = decltype(input)::kValue;
        constexpr Real kCos = kCosine<Real, K::kValue*(kN + 1), kRadix>;
        constexpr Real kSin = kSine<Real, K::kValue*(kN + 1), kRadix>;
        even = even + Complex<V>{sums[kN].re * kCos, sums[kN].im * kCos};
        if (kN > 0) odd = odd + Complex<V>{differences[kN].re * kSin, differences[kN].im * kSin};
      });
      x[K::kValue] = even + times_minus_i(odd);
      x[kRadix - K::kValue] = even - times_minus_i(odd);
    });
  } else {
    // A composite radix is split as by Cooley and Tukey.
    constexpr int kSecond = kRadix / kFirst;
    Complex<V> rows[kFirst][kSecond];
    for_each_count<0, kSecond>([&](auto offset) {
      using N = decltype(offset);
      Complex<V> column[kFirst];
      for (int j = 0; j < kFirst; ++j) column[j] = x[j * kSecond + N::kValue];
      butterfly<Real>(column);
      for_each_count<0, kFirst>([&](auto row) {
        constexpr int kJ = decltype(row)::kValue;
        rows[kJ][N::kValue] = rotated<Real, kJ * N::kValue, kRadix>(column[kJ]);
      });
    });
    for_each_count<0, kFirst>([&](auto row) {
      constexpr int kJ = decltype(row)::kValue;
      butterfly<Real>(rows[kJ]);
      for (int k = 0; k < kSecond; ++k) x[k * kFirst + kJ] = rows[kJ][k];
    });
  }
}

}  // namespace warpline::math
