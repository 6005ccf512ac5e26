#pragma once

#include "kernels/jpeg/jpeg_frame.h"

// These are the integer transforms that libjpeg calls "islow" (Loeffler, Ligtenberg and Moschytz, 1989).
// Their results follow from the 13-bit constants, the 2 extra bits kept between the passes, and the order of
// the passes.

namespace warpline::math::jpeg {

inline constexpr int kConstantBits = 13;
inline constexpr int kExtraBits = 2;

/// Arithmetic on this type wraps, so that no input is undefined behaviour.
using Wrapping = std::uint32_t;

WARPLINE_PORTABLE int round_off(Wrapping value, int bits) {
  return static_cast<int>(value + (1U << (bits - 1))) >> bits;
}

/// Rotates between the even differences and frequencies 2 and 6, in either direction.
WARPLINE_PORTABLE void rotate_even(Wrapping& a, Wrapping& b) {
  const Wrapping both = (a + b) * 4433;
  a = both + a * 6270;
  b = both - b * 15137;
}

/// Rotates between the four differences and frequencies 1, 3, 5 and 7, in either direction.
WARPLINE_PORTABLE void rotate_odd(Wrapping (&v)[4]) {
  const Wrapping all = (v[0] + v[1] + v[2] + v[3]) * 9633;
  const Wrapping outer = (v[0] + v[3]) * 7373;
  const Wrapping inner = (v[1] + v[2]) * 20995;
  const Wrapping evens = all - (v[0] + v[2]) * 3196;
  const Wrapping odds = all - (v[1] + v[3]) * 16069;
  v[0] = v[0] * 12299 + evens - outer;
  v[1] = v[1] * 25172 + odds - inner;
  v[2] = v[2] * 16819 + evens - inner;
  v[3] = v[3] * 2446 + odds - outer;
}

template <int kStride>
WARPLINE_PORTABLE void inverse_line(int* line, int dropped_bits) {
  const auto at = [&](int i) { return static_cast<Wrapping>(line[i * kStride]); };
  const Wrapping sum = (at(0) + at(4)) << kConstantBits;
  const Wrapping difference = (at(0) - at(4)) << kConstantBits;
  Wrapping wide = at(2);
  Wrapping narrow = at(6);
  rotate_even(wide, narrow);
  const Wrapping even[4] = {sum + wide, difference + narrow, difference - narrow, sum - wide};
  Wrapping odd[4] = {at(1), at(3), at(5), at(7)};
  rotate_odd(odd);
  WARPLINE_UNROLL
  for (int i = 0; i < 4; ++i) {
    line[i * kStride] = round_off(even[i] + odd[i], dropped_bits);
    line[(7 - i) * kStride] = round_off(even[i] - odd[i], dropped_bits);
  }
}

template <int kStride>
WARPLINE_PORTABLE void forward_line(int* line, int dropped_bits) {
  Wrapping even[4];
  Wrapping odd[4];
  WARPLINE_UNROLL
  for (int i = 0; i < 4; ++i) {
    even[i] = line[i * kStride] + line[(7 - i) * kStride];
    odd[i] = line[i * kStride] - line[(7 - i) * kStride];
  }
  Wrapping wide = even[0] - even[3];
  Wrapping narrow = even[1] - even[2];
  rotate_even(wide, narrow);
  rotate_odd(odd);
  const Wrapping frequencies[8] = {
      (even[0] + even[3] + even[1] + even[2]) << kConstantBits, odd[0], wide,   odd[1],
      (even[0] + even[3] - even[1] - even[2]) << kConstantBits, odd[2], narrow, odd[3]};
  WARPLINE_UNROLL
  for (int i = 0; i < 8; ++i) line[i * kStride] = round_off(frequencies[i], dropped_bits);
}

/// Tells whether all values of the block lie in [-2^bits, 2^bits).
WARPLINE_PORTABLE bool all_fit(const int (&block)[64], int bits) {
  Wrapping seen = 0;
  WARPLINE_UNROLL
  for (const int value : block) seen |= static_cast<Wrapping>(value) + (1U << bits);
  return seen >> (bits + 1) == 0;
}

// libjpeg-turbo's SIMD forms add in 16 bits and saturate, where its C form adds in 32 and wraps. They agree
// within these ranges, which every block made from real samples keeps to.
inline constexpr int kCoefficientBits = 13;
inline constexpr int kBetweenPassesBits = 14;
inline constexpr int kSampleBits = 9;

/// Turns coefficients within kCoefficientBits into samples around 0. Returns false if the values leave the
/// ranges of kBetweenPassesBits or kSampleBits.
WARPLINE_PORTABLE bool inverse_dct(int (&block)[64]) {
  WARPLINE_UNROLL
  for (int x = 0; x < 8; ++x) inverse_line<8>(&block[x], kConstantBits - kExtraBits);
  const bool fits = all_fit(block, kBetweenPassesBits);
  WARPLINE_UNROLL
  for (int first = 0; first < 64; first += 8) inverse_line<1>(&block[first], kConstantBits + kExtraBits + 3);
  return fits && all_fit(block, kSampleBits);
}

/// Turns samples around 0 into 8 times their coefficients.
WARPLINE_PORTABLE void forward_dct(int (&block)[64]) {
  WARPLINE_UNROLL
  for (int first = 0; first < 64; first += 8) forward_line<1>(&block[first], kConstantBits - kExtraBits);
  WARPLINE_UNROLL
  for (int x = 0; x < 8; ++x) forward_line<8>(&block[x], kConstantBits + kExtraBits);
}

}  // namespace warpline::math::jpeg
