#pragma once

#include <cstdint>

#include "kernels/common/portable.h"

namespace warpline::math {

/// An IEEE 754 binary16 number.
struct Half {
  static constexpr unsigned kSign = 0x8000;
  static constexpr unsigned kInfinity = 0x7C00;

  std::uint16_t bits;

  /// Rounds to the nearest, ties to even.
  WARPLINE_PORTABLE static Half nearest(float value) {
    const auto all = with_same_bits<std::uint32_t>(value);
    const std::uint32_t size = all & 0x7FFFFFFFU;
    std::uint32_t rounded = (size - 0x38000000U + 0xFFFU + (size >> 13U & 1U)) >> 13U;
    // Beside one half, a float's last place is that of the subnormal halves.
    if (size < 0x38800000U)
      rounded = with_same_bits<std::uint32_t>(with_same_bits<float>(size) + 0.5F) - 0x3F000000U;
    if (size >= 0x47800000U) rounded = size > 0x7F800000U ? kInfinity | 0x200U : kInfinity;
    return {static_cast<std::uint16_t>(rounded | (all >> 16U & kSign))};
  }

  WARPLINE_PORTABLE explicit operator float() const {
    const std::uint32_t moved = (bits & kSign) << 16U | (bits & ~kSign) << 13U;
    return (bits & kInfinity) == kInfinity ? with_same_bits<float>(moved | 0x7F800000U)
                                           : with_same_bits<float>(moved) * 0x1p112F;
  }

  WARPLINE_PORTABLE explicit operator double() const { return static_cast<float>(*this); }
};

}  // namespace warpline::math
