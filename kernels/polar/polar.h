#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/common/quick_math.h"
#include "warpline/field.h"

// Converts between Cartesian and polar coordinates. The usual paths have no branch and no call, so that loops
// over them vectorise, and they keep their error bounds whether or not multiplies are fused with adds.

namespace warpline::math {

template <typename Real>
struct alignas(2 * sizeof(Real)) Pair {
  Real first;
  Real second;
};

/// Holds the constants that an AngleFormat calls for.
template <typename Real>
struct AngleScale {
  Real radian;
  Real quarter_turn;
  /// Angles below the x axis are counted back from this one.
  Real full_turn_or_zero;
  /// The range of angles includes both of these ends.
  Real least;
  Real most;

  static AngleScale of(AngleFormat format) {
    const auto half = static_cast<Real>(format.in_degrees ? 180 : kPi);
    const auto radian = static_cast<Real>(format.in_degrees ? 180 / kPi : 1);
    if (format.is_signed) return {radian, half / 2, 0, std::nextafter(-half, Real{0}), half};
    return {radian, half / 2, 2 * half, 0, std::nextafter(2 * half, Real{0})};
  }
};

/// Evaluates the polynomial with these coefficients, the constant first.
template <typename Real, typename... Rest>
WARPLINE_PORTABLE Real polynomial(Real x, double constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return static_cast<Real>(constant);
  } else {
    return polynomial(x, rest...) * x + static_cast<Real>(constant);
  }
}

/// Returns atan(t) / t - 1 for s = t^2 in [0, 1], from Chebyshev fits.
template <typename Real>
WARPLINE_PORTABLE Real arctangent_tail(Real s) {
  if constexpr (std::is_same_v<Real, float>) {
    return s * polynomial(s, -0.3333333173, 0.1999973933, -0.1427856875, 0.1103376412, -0.0865688043,
                          0.06250169445, -0.03587153898, 0.01350777143, -0.002386997317);
  } else {
    return s * polynomial(s, -0.333333333333333303, 0.199999999999975322, -0.142857142853841315,
                          0.111111110934908281, -0.0909090859089193423, 0.0769229897103321692,
                          -0.0666656469928910421, 0.0588150687779365607, -0.0525797333428411081,
                          0.0473774957952777897, -0.0426035663260165213, 0.0374948681253524711,
                          -0.0312771890669963848, 0.023696731580048622, -0.0155351524754141761,
                          0.00836893117845016214, -0.00349588597391630952, 0.00104960350849685151,
                          -0.000199961893779013821, 0.0000180619546186121522);
  }
}

/// Returns the angle of a vector that lies `from_axis` away from the nearest axis.
template <typename Real>
WARPLINE_PORTABLE Real unfolded_angle(Real from_axis, bool is_steep, bool is_left, bool is_below,
                                      const AngleScale<Real>& scale) {
  const Real axis = is_steep ? scale.quarter_turn : is_left ? 2 * scale.quarter_turn : Real{0};
  const Real above = axis + (is_steep == is_left ? from_axis : -from_axis);
  return is_below ? scale.full_turn_or_zero - above : above;
}

/// Returns the magnitude and the angle. Nothing is squared but a ratio of at most 1, so nothing overflows or
/// vanishes.
template <typename Real>
WARPLINE_PORTABLE Pair<Real> to_polar(Real x, Real y, const AngleScale<Real>& scale) {
  constexpr auto kInfinity = static_cast<Real>(INFINITY);
  const Real across = std::fabs(x);
  const Real down = std::fabs(y);
  const bool is_steep = down > across;
  const Real shorter = is_steep ? across : down;
  const Real longer = is_steep ? down : across;
  // A subnormal ratio has too few digits to be turned into degrees, so it is taken larger.
  const bool has_room = shorter < Real{0x1p100};
  const Real boost = has_room ? Real{64} : Real{1};
  const Real undo = has_room ? Real{0x1p-6} : Real{1};
  const Real quotient = shorter * boost / longer;
  const Real boosted = shorter == longer ? (longer == 0 ? Real{0} : boost) : quotient;
  const Real square = (boosted * undo) * (boosted * undo);
  const Real base = boosted * (scale.radian * undo);
  const bool is_below = (y < 0) & ((across != kInfinity) | (down == kInfinity));
  const Real angle = unfolded_angle(base + base * arctangent_tail(square), is_steep, x < 0, is_below, scale);
  const Real magnitude = longer * std::sqrt(1 + square);
  return {((across == kInfinity) | (down == kInfinity)) ? kInfinity : magnitude,
          lesser(greater(angle, scale.least), scale.most)};
}

/// Does as `to_polar`, more quickly, for whole numbers below 2^11. No such angle comes near the open end of
/// its range.
WARPLINE_PORTABLE Pair<float> whole_numbers_to_polar(float x, float y, const AngleScale<float>& scale) {
  const bool is_steep = std::fabs(y) > std::fabs(x);
  const float shorter = is_steep ? std::fabs(x) : std::fabs(y);
  const float longer = greater(is_steep ? std::fabs(y) : std::fabs(x), 1.0F);
  const float square = x * x + y * y;
#ifdef __CUDA_ARCH__
  // An estimate and a step of Newton's method give the quotient and the root without their special cases.
  const float inverse = reciprocal(longer);
  const float per_root = inverse_root(fmaxf(square, 1.0F));
  const float ratio = fmaf(fmaf(-longer, shorter * inverse, shorter), inverse, shorter * inverse);
  const float root = square * per_root;
  const float magnitude = fmaf(fmaf(-root, root, square), 0.5F * per_root, root);
#else
  const float ratio = shorter / longer;
  const float magnitude = std::sqrt(square);
#endif
  const float base = ratio * scale.radian;
  return {magnitude,
          unfolded_angle(base + base * arctangent_tail(ratio * ratio), is_steep, x < 0, y < 0, scale)};
}

/// Tells whether `direction_of_usual` may be given the angle.
template <typename Real>
WARPLINE_PORTABLE bool is_usual_angle(Real angle) {
  return std::fabs(angle) <= (std::is_same_v<Real, float> ? Real{6000} : Real{1e6});
}

/// Returns the cosine and the sine. In degrees, right angles are exact.
template <typename Real>
WARPLINE_PORTABLE Pair<Real> direction_of_usual(Real angle, bool in_degrees) {
  constexpr bool kIsFloat = std::is_same_v<Real, float>;
  // A quarter turn is split into three parts, of which the first two have so few digits that their multiples
  // are exact.
  const Real head = in_degrees ? Real{90} : static_cast<Real>(kIsFloat ? 0x1.92p0 : 0x1.921fb544p0);
  const Real middle = in_degrees ? Real{0} : static_cast<Real>(kIsFloat ? 0x1.fb4p-12 : 0x1.0b4611a6p-34);
  const Real tail =
      in_degrees ? Real{0} : static_cast<Real>(kIsFloat ? 0x1.4442d2p-24 : 0x1.3198a2e037073p-69);
  const Real estimate = angle * (in_degrees ? static_cast<Real>(1.0 / 90) : static_cast<Real>(2 / kPi));
  const int quarters = static_cast<int>(estimate + std::copysign(Real{0.5}, estimate));
  const auto count = static_cast<Real>(quarters);
  const Real x = (angle - count * head - (count * middle + count * tail)) *
                 (in_degrees ? static_cast<Real>(kPi / 180) : Real{1});
  const Real s = x * x;
  Real sine_tail;
  Real cosine_tail;
  if constexpr (kIsFloat) {
    sine_tail = polynomial(s, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0);
    cosine_tail = polynomial(s, -1 / 2.0, 1 / 24.0, -1 / 720.0, 1 / 40320.0, -1 / 3628800.0);
  } else {
    sine_tail = polynomial(s, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0,
                           1 / 6227020800.0, -1 / 1307674368000.0, 1 / 355687428096000.0);
    cosine_tail = polynomial(s, -1 / 2.0, 1 / 24.0, -1 / 720.0, 1 / 40320.0, -1 / 3628800.0, 1 / 479001600.0,
                             -1 / 87178291200.0, 1 / 20922789888000.0);
  }
  const Real sine = x + x * (s * sine_tail);
  const Real cosine = 1 + s * cosine_tail;
  const Real across = (quarters & 1) != 0 ? 0 - sine : cosine;
  const Real down = (quarters & 1) != 0 ? cosine : sine;
  return {(quarters & 2) != 0 ? 0 - across : across, (quarters & 2) != 0 ? 0 - down : down};
}

/// Returns the cosine and the sine of any angle, slowly.
template <typename Real>
WARPLINE_PORTABLE Pair<Real> direction_of_any(Real angle, bool in_degrees) {
  if (in_degrees && std::isfinite(angle)) return direction_of_usual(std::fmod(angle, Real{360}), true);
  return {std::cos(angle), std::sin(angle)};
}

/// Locates the `index`th pair of `row`, in one of a field's two parts.
template <typename Real, typename Pointee>
WARPLINE_PORTABLE Real* place_in(const Field<Pointee>& field, Pointee* part, std::int64_t row,
                                 std::int64_t index) {
  return static_cast<Real*>(part) + row * field.pitch + index * field.step;
}

template <typename Real, typename Pointee>
WARPLINE_PORTABLE bool is_interleaved(const Field<Pointee>& field) {
  return field.step == 2 && field.first != nullptr &&
         field.second == static_cast<const Real*>(field.first) + 1;
}

}  // namespace warpline::math
