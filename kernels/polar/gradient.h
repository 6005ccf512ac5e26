#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/common/border.h"
#include "kernels/convert/convert.h"
#include "kernels/polar/polar.h"

namespace warpline::math {

/// Describes the 3x3 Sobel gradient of pictures, as a field of magnitudes and angles with the rows of all of
/// them.
struct Gradient {
  const void* source;
  /// The source has a sample type, and one channel, or three of u8.
  ElementType type;
  int channels;
  int width;
  int height;
  std::int64_t pictures;
  Field<void> to;
};

/// Sums of integer samples are exact in f32. Those of floats may cancel, so they are taken in f64.
template <typename Sample>
using SobelSum = std::conditional_t<std::is_floating_point_v<Sample>, double, float>;
template <typename Sample>
using GradientReal = std::conditional_t<std::is_same_v<Sample, double>, double, float>;

/// Calls `visit(Tag<Sample>{}, Count<channels>{})`.
template <typename Visitor>
inline void visit_gradient_kind(const Gradient& gradient, Visitor&& visit) {
  if (gradient.channels == 3) return visit(Tag<std::uint8_t>{}, Count<3>{});
  if (gradient.type == ElementType::u8) return visit(Tag<std::uint8_t>{}, Count<1>{});
  if (gradient.type == ElementType::u16) return visit(Tag<std::uint16_t>{}, Count<1>{});
  if (gradient.type == ElementType::f32) return visit(Tag<float>{}, Count<1>{});
  visit(Tag<double>{}, Count<1>{});
}

/// Holds what three neighbours in a row give to the two derivatives.
template <typename Sum>
struct SobelRow {
  Sum slope;
  Sum level;

  WARPLINE_PORTABLE static SobelRow of(Sum left, Sum middle, Sum right) {
    return {right - left, left + right + 2 * middle};
  }
};

template <typename Sample>
WARPLINE_PORTABLE Pair<GradientReal<Sample>> sobel_polar(SobelRow<SobelSum<Sample>> above,
                                                         SobelRow<SobelSum<Sample>> own,
                                                         SobelRow<SobelSum<Sample>> below,
                                                         const AngleScale<GradientReal<Sample>>& scale) {
  const auto x = static_cast<GradientReal<Sample>>(above.slope + below.slope + 2 * own.slope);
  const auto y = static_cast<GradientReal<Sample>>(below.level - above.level);
  if constexpr (std::is_same_v<Sample, std::uint8_t>) {
    return whole_numbers_to_polar(x, y, scale);
  } else {
    return to_polar(x, y, scale);
  }
}

}  // namespace warpline::math
