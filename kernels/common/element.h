#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/common/sample.h"
#include "kernels/fft/butterfly.h"

// Provides dispatch over every element type, for operations on arrays.

namespace warpline::math {

/// Elements that a GPU moves with one instruction, or as few as their size allows.
template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Group {
  T items[kCount];
};

template <typename T>
inline constexpr bool kIsComplex = false;
template <typename Real>
inline constexpr bool kIsComplex<Complex<Real>> = true;

/// The type of a float result from elements of type T, as `precision_for` gives it.
template <typename T>
using FloatFor = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Calls `visit(Tag<T>{})` for any type; a bool is a byte.
WARPLINE_ANY_VISITOR
template <typename Visitor>
WARPLINE_PORTABLE void visit_element_type(ElementType type, Visitor&& visit) {
  if (type == ElementType::c64) return visit(Tag<Complex<float>>{});
  if (type == ElementType::c128) return visit(Tag<Complex<double>>{});
  visit_real_type(type, visit);
}

/// Calls `visit(Tag<T>{})` for f32 or f64.
WARPLINE_ANY_VISITOR
template <typename Visitor>
WARPLINE_PORTABLE void visit_precision(ElementType type, Visitor&& visit) {
  type == ElementType::f64 ? visit(Tag<double>{}) : visit(Tag<float>{});
}

/// Calls `visit(Tag<Word>{})` for a type of 1, 2, 4, 8 or 16 bytes, which is only moved.
template <typename Visitor>
inline void visit_word(int bytes, Visitor&& visit) {
  if (bytes == 1) return visit(Tag<std::uint8_t>{});
  if (bytes == 2) return visit(Tag<std::uint16_t>{});
  if (bytes == 4) return visit(Tag<std::uint32_t>{});
  if (bytes == 8) return visit(Tag<std::uint64_t>{});
  visit(Tag<Group<std::uint64_t, 2>>{});
}

/// Returns the largest word size, up to 16, that divides `bytes`. For several numbers, pass their bitwise or.
WARPLINE_PORTABLE int word_bytes_of(std::int64_t bytes) {
  return static_cast<int>((bytes | 16) & -(bytes | 16));
}

/// Divides numbers below 2^63 with a multiplication, since a GPU has no instruction that divides.
struct Divisor {
  std::int64_t value;
  std::uint64_t reciprocal;

  static Divisor of(std::int64_t value) { return {value, UINT64_MAX / greater<std::int64_t>(value, 1)}; }

  struct Result {
    std::int64_t quotient;
    std::int64_t remainder;
  };

  WARPLINE_PORTABLE Result divide(std::int64_t number) const {
#ifdef __CUDA_ARCH__
    const std::int64_t estimate = __umul64hi(number, reciprocal);
#else
    const auto estimate =
        static_cast<std::int64_t>(__uint128_t{reciprocal} * static_cast<std::uint64_t>(number) >> 64U);
#endif
    const std::int64_t left = number - estimate * value;
    return left >= value ? Result{estimate + 1, left - value} : Result{estimate, left};
  }
};

/// Does the same in three instructions, where both numbers are below 2^31.
struct SmallDivisor {
  unsigned value;
  unsigned multiplier;
  unsigned shift;

  static SmallDivisor of(std::int64_t value) {
    const auto divisor = static_cast<std::uint64_t>(greater<std::int64_t>(value, 1));
    unsigned shift = 0;
    while (std::uint64_t{1} << shift < divisor) ++shift;
    return {static_cast<unsigned>(value),
            static_cast<unsigned>(((std::uint64_t{1} << (31 + shift)) - 1) / divisor + 1), shift};
  }

  struct Result {
    unsigned quotient;
    unsigned remainder;
  };

  WARPLINE_PORTABLE Result divide(unsigned number) const {
    const unsigned quotient = static_cast<unsigned>(std::uint64_t{number << 1U} * multiplier >> 32U) >> shift;
    return {quotient, number - quotient * value};
  }
};

}  // namespace warpline::math
