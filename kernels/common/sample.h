#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/common/half.h"
#include "kernels/common/portable.h"
#include "warpline/element_type.h"

namespace warpline::math {

/// This is the largest value of an unsigned sample type: its white, and its opaque.
template <typename T>
inline constexpr T kFullScale = static_cast<T>(~std::uint64_t{0});

/// Converts a value to a sample. For an integer type it is rounded (ties to even) and clamped, with NaN as 0.
template <typename T>
WARPLINE_PORTABLE T to_sample(double value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    constexpr double kTop = kFullScale<T>;
    // Adding 2^52 pushes the fraction out, which rounds it; unlike rint, this vectorises on any CPU.
    constexpr double kNoFraction = 4503599627370496.0;
    return static_cast<T>(((value > 0 ? lesser(value, kTop) : 0.0) + kNoFraction) - kNoFraction);
  }
}

/// Tells whether pictures are computed on in this type. Other types are converted to f32 first.
WARPLINE_PORTABLE bool is_sample_type(ElementType type) {
  return type == ElementType::u8 || type == ElementType::u16 || type == ElementType::f32 ||
         type == ElementType::f64;
}

/// Calls `visit(Tag<T>{})` for a type that `is_sample_type`.
WARPLINE_ANY_VISITOR
template <typename Visitor>
WARPLINE_PORTABLE void visit_sample_type(ElementType type, Visitor&& visit) {
  switch (type) {
    case ElementType::u8:
      return visit(Tag<std::uint8_t>{});
    case ElementType::u16:
      return visit(Tag<std::uint16_t>{});
    case ElementType::f32:
      return visit(Tag<float>{});
    default:
      return visit(Tag<double>{});
  }
}

/// Calls `visit(Tag<T>{})` for a sample type, or for u32, which holds 16-bit samples in linear light.
WARPLINE_ANY_VISITOR
template <typename Visitor>
WARPLINE_PORTABLE void visit_filtered_type(ElementType type, Visitor&& visit) {
  if (type == ElementType::u32) return visit(Tag<std::uint32_t>{});
  visit_sample_type(type, visit);
}

/// Calls `visit(Tag<T>{})` for any type but the complex ones.
WARPLINE_ANY_VISITOR
template <typename Visitor>
WARPLINE_PORTABLE void visit_real_type(ElementType type, Visitor&& visit) {
  switch (type) {
    case ElementType::boolean:
      return visit(Tag<std::uint8_t>{});
    case ElementType::u64:
      return visit(Tag<std::uint64_t>{});
    case ElementType::i8:
      return visit(Tag<std::int8_t>{});
    case ElementType::i16:
      return visit(Tag<std::int16_t>{});
    case ElementType::i32:
      return visit(Tag<std::int32_t>{});
    case ElementType::i64:
      return visit(Tag<std::int64_t>{});
    case ElementType::f16:
      return visit(Tag<Half>{});
    default:
      return visit_filtered_type(type, visit);
  }
}

}  // namespace warpline::math
