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

/// Clamps a value to the range from 0 to `top`, with NaN as 0.
WARPLINE_PORTABLE float clamped(float value, float top) {
#ifdef __CUDA_ARCH__
  return top == 1 ? __saturatef(value) : fminf(fmaxf(value, 0), top);
#else
  return value > 0 ? lesser(value, top) : 0;
#endif
}

/// Converts a value to a sample. For an integer type it is rounded (ties to even) and clamped, with NaN as 0.
template <typename T, typename Real>
WARPLINE_PORTABLE T to_sample(Real value) {
  // Adding 2^23 to a float, or 2^52 to a double, pushes the fraction out, which rounds it. Unlike rint, this
  // vectorises on any CPU.
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else if constexpr (std::is_same_v<Real, float> && sizeof(T) < 4) {
#ifdef __CUDA_ARCH__
    unsigned rounded;
    if constexpr (sizeof(T) == 1) {
      asm("cvt.rni.u8.f32 %0, %1;" : "=r"(rounded) : "f"(value));
    } else {
      asm("cvt.rni.u16.f32 %0, %1;" : "=r"(rounded) : "f"(value));
    }
    return static_cast<T>(rounded);
#else
    constexpr float kTop = kFullScale<T>;
    return static_cast<T>(with_same_bits<std::uint32_t>(clamped(value, kTop) + 0x1p23F));
#endif
  } else {
    constexpr double kTop = kFullScale<T>;
    return static_cast<T>(((value > 0 ? lesser(static_cast<double>(value), kTop) : 0.0) + 0x1p52) - 0x1p52);
  }
}

/// A GPU takes a narrow integer's bits as a denormal float, which costs nothing, and is 2^149 times too
/// small. Its weight must then be multiplied by `of_weight` and the sum by `of_sum`, which loses nothing.
template <typename T>
struct LoadedScale {
#ifdef __CUDA_ARCH__
  static constexpr bool kIsDenormal = sizeof(T) < 4;
#else
  static constexpr bool kIsDenormal = false;
#endif
  static constexpr float of_weight = kIsDenormal ? 0x1p100F : 1;
  static constexpr float of_sum = kIsDenormal ? 0x1p49F : 1;
};

/// Reads neighbouring samples as floats on that scale. A GPU takes narrow ones from whole words, and so may
/// read up to 7 bytes beyond them.
template <typename T, int kCount>
WARPLINE_PORTABLE void load_samples(const T* first, float (&values)[kCount]) {
#ifdef __CUDA_ARCH__
  constexpr int kPerWord = 4 / sizeof(T);
  constexpr int kWords = (kCount + 2 * kPerWord - 2) / kPerWord;
  if constexpr (kWords < kCount) {
    const auto address = reinterpret_cast<std::uintptr_t>(first);
    std::uint32_t words[kWords + 1] = {};
    WARPLINE_UNROLL
    for (int i = 0; i < kWords; ++i)
      words[i] = __ldg(reinterpret_cast<const std::uint32_t*>(address / 4 * 4) + i);
    WARPLINE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const std::uint32_t word = __funnelshift_r(words[i / kPerWord], words[i / kPerWord + 1], 8 * address);
      values[i] =
          __uint_as_float(__byte_perm(word, 0, sizeof(T) == 1 ? 0x4440 + i % 4 : 0x4410 + i % 2 * 0x22));
    }
  } else {
    WARPLINE_UNROLL
    for (int i = 0; i < kCount; ++i) values[i] = sizeof(T) < 4 ? __uint_as_float(first[i]) : first[i];
  }
#else
  for (int i = 0; i < kCount; ++i) values[i] = first[i];
#endif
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
